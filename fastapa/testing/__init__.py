"""For the authors of plugins: a check of the contracts, simulated scenes, and a comparison of rules."""

from fastapa.testing.checks import check_plugin
from fastapa.testing.comparison import Score, compare_rules, score_table
from fastapa.testing.probing import PluginFault
from fastapa.testing.scenes import Trial

__all__ = ["PluginFault", "Score", "Trial", "check_plugin", "compare_rules", "score_table"]
