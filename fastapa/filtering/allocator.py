"""Sharing any budget by an allocation rule, outside a filter."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastapa.filtering.loop import FACTS, ask_rule
from fastapa.plugin.calling import SHARE, Handle
from fastapa.plugin.contracts import Rule
from fastapa.plugin.registry import resolve


class Allocator:
    """Asks a rule for whole counts, and keeps its memory of each target from one call to the next."""

    def __init__(self, rule: Rule | str) -> None:
        self.rule = resolve(Rule, rule)
        self._handle = Handle(self.rule.function, SHARE)
        self._call = np.array([*self._handle.key, self.rule.parameters.ctypes.data, self.rule.parameters.size])
        self._ids: list[int] = []
        self._ledger = np.zeros(0)

    def counts(
        self,
        ids: Sequence[int],
        budget: int,
        *,
        least: int = 0,
        surprise: Any = 0.0,
        variance: Any = 1.0,
        ess: Any = 1.0,
        priority: Any = 1.0,
        measure: Any = 1.0,
    ) -> np.ndarray:
        """Int64 counts for the targets `ids`, which sum to `budget`. Targets that are left out are forgotten.

        The keywords are the fields of `Targets`: one number, or one for each target.
        """
        n, kept = len(ids), self.rule.memory
        if budget < least * n:
            raise ValueError(f"a budget of {budget} is too small for {n} targets; the least is {least * n}")
        if self._ids != list(ids):
            self._regroup(list(ids), budget)
        ledger = self._ledger
        facts = ledger[: FACTS * n].reshape(FACTS, n)
        facts[0], facts[1], facts[2], facts[4], facts[5] = variance, ess, surprise, priority, measure
        facts[3] = facts[-1]
        if n and (bad := ask_rule(self._call, ledger, n, kept, budget, least)) >= 0:
            raise ValueError(
                f"target {ids[bad]}: the allocation rule gave it a share that is negative, NaN or infinite"
            )
        return facts[-1].astype(np.int64)

    def _regroup(self, ids: list[int], budget: int) -> None:
        """Make a ledger for other targets. Those that stay keep their last count and their memory."""
        rows, n, kept = {target: row for row, target in enumerate(self._ids)}, len(ids), self.rule.memory
        old_counts, old_memory = np.split(self._ledger[(FACTS - 1) * len(rows) :], [len(rows)])
        self._ids, self._ledger = ids, np.zeros((FACTS + kept) * n)
        counts, memory = np.split(self._ledger[(FACTS - 1) * n :], [n])
        for index, target in enumerate(ids):
            counts[index] = old_counts[rows[target]] if target in rows else budget / n
            if target in rows:
                memory[index * kept :][:kept] = old_memory[rows[target] * kept :][:kept]
