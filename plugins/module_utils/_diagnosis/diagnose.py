"""Runs every rule on a snapshot, and says what the findings add up to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.errors import UnstickError
from .._base.options import Options
from .._kube import kinds
from .._mco.daemon.messages import MessageKind, classify
from .._mco.daemon.progress import rollout_pending
from .._mco.snapshot import Snapshot, remembered
from .findings import Diagnosis, Finding, Severity, Status, Trait
from .linking import link
from .rule import Rule, Skipped

# Stands in `skipped` for a file that could not be read, where a rule's id would.
INPUT = "input"


def diagnose(snapshot: Snapshot, options: Options, rules: Sequence[Rule]) -> Diagnosis:
    found: list[Finding] = []
    skipped = [(INPUT, _gap(name, why)) for name, why in sorted(snapshot.gaps.items()) if name not in kinds.BY_NAME]
    skipped += [(INPUT, why) for why in snapshot.mismatches]
    errors = _blind_spots(snapshot)
    for rule in rules:
        try:
            found += _run(rule, snapshot, options)
            skipped += [(rule.id, why) for gap in rule.gaps for why in gap(snapshot, options)]
        except Skipped as reason:
            skipped.append((rule.id, str(reason)))
        except Exception as error:  # Odd data in one object must not cost the other rules' findings.
            errors.append(_crash(f"the rule {rule.id}", error))
            skipped.append((rule.id, errors[-1]))
    try:
        found = link(snapshot, found, rules)
    except Exception as error:
        errors.append(_crash("linking the findings", error))
    return conclude(
        snapshot, options, found, Diagnosis(Status.UNKNOWN, (), tuple(skipped), "; ".join(dict.fromkeys(errors)))
    )


class Judge:
    """Diagnoses any state of a cluster by the same rules and options, and each state only once."""

    def __init__(self, options: Options, rules: Sequence[Rule]) -> None:
        self.options, self.rules = options, rules

    def __call__(self, snapshot: Snapshot) -> Diagnosis:
        return _diagnosed_once(snapshot, self.options, self.rules)


_diagnosed_once = remembered(diagnose)


def conclude(snapshot: Snapshot, options: Options, found: Sequence[Finding], base: Diagnosis) -> Diagnosis:
    """`base` with these findings in place of its own, and the status that they add up to."""
    findings = tuple(replace(item, ignored=item.is_among(options.ignore)) for item in found)
    return replace(base, status=_status(snapshot, findings, [base.error] if base.error else []), findings=findings)


def _run(rule: Rule, snapshot: Snapshot, options: Options) -> list[Finding]:
    lacking = [snapshot.why_incomplete(kind) for kind in rule.needs if kind not in snapshot.complete]
    if lacking:
        raise Skipped("; ".join(dict.fromkeys(lacking)))
    return list(rule.find(snapshot, options))


def _gap(name: str, why: str) -> str:
    return why if name in why else f"{name}: {why}"


def _crash(what: str, error: Exception) -> str:
    if isinstance(error, UnstickError):
        return str(error)
    # The exception's text is left out, as it may quote a secret.
    return f"{what} failed on this cluster's data ({type(error).__name__}); please report it"


def _blind_spots(snapshot: Snapshot) -> list[str]:
    """Why the cluster cannot be called healthy, whatever the rules find."""
    if snapshot.error:
        return [str(snapshot.error)]
    reasons = list(snapshot.mismatches)
    for kind in (kinds.POOL, kinds.NODE):
        if kind not in snapshot.complete:
            reasons.append(snapshot.why_incomplete(kind))
        elif not snapshot.all(kind):
            reasons.append(f"there are no {kind.name} objects to judge")
    return list(dict.fromkeys(reasons))


def _status(snapshot: Snapshot, findings: Sequence[Finding], errors: Sequence[str]) -> Status:
    severities = {finding.severity for finding in findings if not finding.ignored}
    if Severity.CRITICAL in severities:
        return Status.STUCK
    if errors:
        return Status.UNKNOWN
    if Severity.WARNING in severities:
        return Status.AT_RISK
    recovering = any(Trait.NOT_HEALTHY_YET in finding.traits and not finding.ignored for finding in findings)
    return Status.PROGRESSING if recovering or _under_way(snapshot) else Status.HEALTHY


def _under_way(snapshot: Snapshot) -> bool:
    if (snapshot.operator and snapshot.operator.is_true("Progressing")) or _is_regenerating(snapshot):
        return True
    for pool in snapshot.pools.values():
        unrendered = not pool.target and (snapshot.live or not pool.current)
        if unrendered or any(node.updating or not node.current for node in snapshot.nodes_of(pool)):
            return True
        if not pool.paused and rollout_pending(snapshot, pool):
            return True
    return False


def _is_regenerating(snapshot: Snapshot) -> bool:
    """Whether generated configs are being rewritten.

    The first moments of an upgrade, before any pool has a new target.
    """
    refusals = (pool.condition("RenderDegraded") for pool in snapshot.pools.values())
    return any(
        found and found.status == "True" and classify(found.message).kind == MessageKind.STALE_SOURCE
        for found in refusals
    )
