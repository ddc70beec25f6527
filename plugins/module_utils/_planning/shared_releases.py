"""Counts a waiting rollout once, however many of a plan's node repairs could each set it off."""

from __future__ import annotations

from dataclasses import replace

from .._base.options import Options
from .._base.text import listing
from .._mco.snapshot import Snapshot
from .budget import RebootBudget
from .consent import consent_holds
from .repair import Hold, Repair


class SharedReleases:
    """Only a pool's first repair lists the nodes that wait. The others need the same consent, and say so."""

    def __init__(self, snapshot: Snapshot, options: Options, ask_consent: bool) -> None:
        self._snapshot, self._options, self._ask_consent = snapshot, options, ask_consent
        self._first: dict[tuple[str, ...], Repair] = {}
        self._consented: set[tuple[str, ...]] = set()
        self._asked: dict[tuple[tuple[str, ...], int], tuple[RebootBudget, tuple[Hold, ...]]] = {}
        self._sharing: dict[str, tuple[str, ...]] = {}

    def share(self, repair: Repair, budget: RebootBudget) -> tuple[Repair, RebootBudget, tuple[Hold, ...]]:
        """The repair as the plan shows it, the budget that its own reboots add to, and the consent that is lacking."""
        if not repair.releases:
            return repair, budget, ()
        self._sharing[repair.id] = repair.releases
        first = self._first.setdefault(repair.pools, repair)
        # One whose waiting nodes are not the first's lists its own.
        if first is repair or first.releases is not repair.releases:
            return replace(repair, reboots=repair.cost.reboots, releases=()), budget, ()
        note = f"it can also let the waiting nodes of {listing(repair.pools)} update, which {first.id} lists"
        shown = replace(repair, releases=(), notes=(*repair.notes, note))
        if repair.pools in self._consented:
            return shown, budget, ()
        if (key := (repair.pools, budget.spent)) not in self._asked:
            cost = first.cost._replace(reboots=repair.releases)
            holds = consent_holds(cost, self._snapshot, self._options, budget) if self._ask_consent else ()
            self._asked[key] = budget.after(self._snapshot, repair.releases), holds
        return shown, *self._asked[key]

    def accepted(self, repair: Repair) -> Repair:
        """Call this for each repair that is not held. Where its pool's first is held, it lists the nodes too."""
        if repair.id not in self._sharing or repair.pools in self._consented:
            return repair
        self._consented.add(repair.pools)
        if self._first[repair.pools].id == repair.id:
            return repair
        return replace(repair, reboots=tuple(dict.fromkeys([*repair.reboots, *self._sharing[repair.id]])))
