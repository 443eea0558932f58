"""Saliency: what stands out in an image, by itself or because it looks like a learnt target."""

from fastapa.attention.gains import Gains
from fastapa.attention.learning import learn_gains
from fastapa.attention.models import MODELS, Feature, Model
from fastapa.attention.results import Attention
from fastapa.attention.saliency import attend, feature_maps, find, fixations, saliency_map

__all__ = [
    "MODELS",
    "Attention",
    "Feature",
    "Gains",
    "Model",
    "attend",
    "feature_maps",
    "find",
    "fixations",
    "learn_gains",
    "saliency_map",
]
