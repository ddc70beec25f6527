"""Runs every rule on a snapshot, and says what the findings add up to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._base.errors import UnstickError
from .._base.options import Options
from .._kube import kinds
from .._mco.snapshot import Snapshot, remembered
from .activity import activities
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
    clearing = [item for item in findings if Trait.NOT_HEALTHY_YET in item.traits and not item.ignored]
    recovering = [f"{item.objects[0]} has yet to recover" for item in clearing]
    busy = (*activities(snapshot), *recovering)
    status = _status(findings, base.error, bool(busy))
    told = busy if status in (Status.PROGRESSING, Status.AT_RISK) else ()
    return replace(base, status=status, findings=findings, in_progress=told)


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


def _status(findings: Sequence[Finding], error: str, busy: bool) -> Status:
    severities = {finding.severity for finding in findings if not finding.ignored}
    if Severity.CRITICAL in severities:
        return Status.STUCK
    if error:
        return Status.UNKNOWN
    if Severity.WARNING in severities:
        return Status.AT_RISK
    return Status.PROGRESSING if busy else Status.HEALTHY
