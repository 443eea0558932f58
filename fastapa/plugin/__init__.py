"""All that a plugin's author needs: the four contracts, the `hook` marker, and the `kernel` decorator."""

from fastapa.plugin.channel import Channel
from fastapa.plugin.compiling import kernel
from fastapa.plugin.contracts import Likelihood, Motion, Rule, Step, Targets
from fastapa.plugin.hooks import hook

__all__ = ["Channel", "Likelihood", "Motion", "Rule", "Step", "Targets", "hook", "kernel"]
