"""Works out the whole consent that goes with naming an object, so that one command does it all."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .._base.options import Options
from .._diagnosis.diagnose import Judge
from .._kube.objects import Json
from .._mco.snapshot import Snapshot
from .consent import ALLOW_CONTROL_PLANE, ALLOW_DOWNTIME, MAX_REBOOTS
from .kit import RepairKit
from .plan import Offer, Plan, make_plan
from .repair import Hold, Repair

# Each costs a plan.
_MOST_OFFERS = 4


def with_offers(plan: Plan, snapshot: Snapshot, judge: Judge, kit: RepairKit) -> Plan:
    """The plan, with an offer for each set of repairs that waits for the same variables."""
    groups: dict[frozenset[str], list[Repair]] = {}
    for repair in plan.repairs:
        named = frozenset(hold.variable for hold in repair.holds if hold.warning)
        if named and all(hold.variable and len(hold.values) == 1 for hold in repair.holds):
            groups.setdefault(named, []).append(repair)
    offers = (_offer(plan, repairs, snapshot, judge, kit) for repairs in list(groups.values())[:_MOST_OFFERS])
    return replace(plan, offers=tuple(filter(None, offers)))


def _offer(plan: Plan, repairs: list[Repair], snapshot: Snapshot, judge: Judge, kit: RepairKit) -> Offer | None:
    """None where the repairs would be held for another reason once they were named."""
    holds = [hold for repair in repairs for hold in repair.holds]
    variables = _lifting(holds, judge.options)
    if not plan.finishing:
        chosen: Json = {name.removeprefix("mco_"): _as_option(value) for name, value in variables.items()}
        plan = make_plan(snapshot, Judge(replace(judge.options, **chosen), judge.rules), kit)
        ours = [repair for repair in plan.repairs if repair.id in {other.id for other in repairs}]
        if ours and all(any(not hold.variable for hold in repair.holds) for repair in ours):
            return None
        # What follows from them may cost downtime too.
        holds += [hold for repair in plan.repairs for hold in repair.holds if hold.variable == ALLOW_DOWNTIME]
    warning = "; ".join(dict.fromkeys(hold.warning for hold in holds if hold.warning))
    return Offer({**_lifting(holds, judge.options), **plan.consent}, warning)


def _lifting(holds: Iterable[Hold], options: Options) -> Json:
    """The values that lift these holds, but for the consent that a plan states. Lists of names add up."""
    variables: Json = {}
    for hold in holds:
        value = hold.values[0]
        if isinstance(value, list):
            earlier = variables.get(hold.variable, getattr(options, hold.variable.removeprefix("mco_")))
            value = list(dict.fromkeys([*earlier, *value]))
        if hold.variable not in (MAX_REBOOTS, ALLOW_CONTROL_PLANE):
            variables[hold.variable] = value
    return variables


def _as_option(value: object) -> object:
    return tuple(value) if isinstance(value, list) else value
