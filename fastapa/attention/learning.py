"""`learn_gains`."""

from collections.abc import Iterable
from typing import Any

from fastapa.attention import discriminative, published
from fastapa.attention.examples import examples
from fastapa.attention.gains import KNOWLEDGE, METHODS, Gains
from fastapa.attention.models import Channels, choose
from fastapa.threads import thread_count


def learn_gains(
    images: Iterable[Any],
    boxes: Iterable[Any] | None = None,
    *,
    masks: Iterable[Any] | None = None,
    method: str = "discriminative",
    knowledge: str | None = None,
    distractors: Iterable[Any] | None = None,
    channels: Channels = "default",
    threads: int | None = None,
) -> Gains:
    """Learn the gains that make a kind of target stand out, from images in which each one is marked.

    `boxes[i]` is (n, 4): the left, top, width and height of each target in `images[i]`, perhaps none. Or `masks[i]`
    is true on them. Any may be a generator: each is read once, and memory does not grow with its length.

    The method "discriminative" fits gains so that the first fixation is on a target. "snr" is that of Navalpakkam
    and Itti, with `knowledge` "T1D1" (the default), "T1D0", "T0D1" or "T0D0". Its distractors are all the rest of
    each image, unless `distractors` marks them in the way that the targets are marked.
    """
    targets = boxes if masks is None else masks
    if targets is None or (boxes is not None and masks is not None):
        raise ValueError("give the targets either as boxes or as masks")
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}; got {method!r}")
    if knowledge not in (None, *KNOWLEDGE):
        raise ValueError(f"knowledge must be one of {', '.join(KNOWLEDGE)}; got {knowledge!r}")
    stream, threads = examples(images, targets, masks is not None, distractors), thread_count(threads)
    if method == "snr":
        gains = published.learn(stream, choose(channels, published.CHANNELS), knowledge or "T1D1", threads)
    elif knowledge is not None or distractors is not None:
        raise ValueError('knowledge and distractors are only for the method "snr"')
    else:
        gains = discriminative.learn(stream, choose(channels, discriminative.CHANNELS), threads)
    if gains is None:
        raise ValueError("no image has a target to learn from")
    return gains
