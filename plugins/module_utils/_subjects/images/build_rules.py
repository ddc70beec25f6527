"""Builds of on-cluster layering that fail, hang or never start."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from ..._base.options import Options
from ..._diagnosis.findings import Finding, Severity, Trait
from ..._diagnosis.rule import Rule
from ..._kube import kinds
from ..._kube.objects import KubeObject, Ref
from ..._mco.builds import CURRENT_BUILD, current_build, failure_of_build, is_running, layering_config
from ..._mco.daemon.messages import MessageKind, classify, quote
from ..._mco.daemon.progress import older_than
from ..._mco.pools import Pool
from ..._mco.render.provenance import origin_of
from ..._mco.snapshot import Snapshot
from ..operator.status_rules import OPERATOR_DEGRADED, operator_fault

OS_BUILD_FAILED = "os_build_failed"

BUILD_CONDITIONS = ("ImageBuildDegraded", "BuildFailed")
# The build controller acts on an annotation within seconds.
_REACTION_SECONDS = 600


class _Fault(NamedTuple):
    culprits: list[Ref]
    summary: str
    advice: str
    since: datetime | None
    evidence: str = ""
    severity: Severity = Severity.CRITICAL


def os_build_failed(snapshot: Snapshot, options: Options) -> Iterator[Finding]:
    for pool in snapshot.pools.values():
        config = layering_config(snapshot, pool)
        if not config or config.deleting:
            continue
        fault = (
            _lacking_secret(snapshot, config)
            or _stale_mark(snapshot, pool, config)
            or _bad_build(snapshot, pool, config, options)
        )
        reported = next((name for name in BUILD_CONDITIONS if pool.is_true(name)), "")
        if fault:
            yield Finding(
                OS_BUILD_FAILED,
                pool.name,
                fault.severity,
                tuple(dict.fromkeys([*fault.culprits, *origin_of(snapshot, config.ref).refs, pool.ref])),
                fault.summary,
                fault.advice,
                evidence=tuple(filter(None, [fault.evidence])),
                impact=f"no change and no upgrade reaches the nodes of pool {pool.name}",
                do_not="delete the MachineOSConfig: its nodes go back to the base image, and its images may be deleted",
                pools=(pool.name,),
                since=fault.since,
                alias=f"{OPERATOR_DEGRADED}:{pool.name}/{reported}" if reported else "",
            )


def _annotate(config: KubeObject, change: str) -> str:
    return f"`oc annotate machineosconfig {shlex.quote(config.name)} {kinds.MCO_PREFIX}{change}`"


def _lacking_secret(snapshot: Snapshot, config: KubeObject) -> _Fault | None:
    fault = operator_fault(snapshot)
    message = classify(fault.message if fault else "")
    if not fault or (message.kind, message.detail) != (MessageKind.BUILD_SECRET, config.name):
        return None
    secret = Ref(kinds.SECRET.name, message.subject, kinds.MCO_NAMESPACE)
    return _Fault(
        [secret],
        f"{config.ref} names the Secret {secret.name}, which does not exist",
        f"Create that Secret in {secret.namespace}, or correct its name in {config.ref}.",
        fault.since,
        quote(fault.message),
    )


def _stale_mark(snapshot: Snapshot, pool: Pool, config: KubeObject) -> _Fault | None:
    """The annotations with which the controller waits for a build that is not coming."""
    name, waiting = config.mco_annotation(CURRENT_BUILD), pool.condition_if("Updated", "False")
    gone = name and kinds.MACHINE_OS_BUILD in snapshot.complete and not snapshot.get(kinds.MACHINE_OS_BUILD, name)
    if gone and waiting and older_than(snapshot, waiting.since, _REACTION_SECONDS):
        return _Fault(
            [config.ref],
            f"{config.ref} waits for the MachineOSBuild {name}, which no longer exists",
            f"Remove the stale annotation: {_annotate(config, f'{CURRENT_BUILD}-')}. Nodes update after a build.",
            waiting.since,
        )
    asked = config.last_write("metadata", "annotations", f"{kinds.MCO_PREFIX}rebuild")
    if asked and older_than(snapshot, asked.at, _REACTION_SECONDS):
        return _Fault(
            [config.ref],
            f"the rebuild that {asked.client} asked of {config.ref} has not begun",
            f"The controller acts only when the annotation appears. Run {_annotate(config, 'rebuild-')}, and then "
            f"{_annotate(config, 'rebuild=')}.",
            asked.at,
            severity=Severity.WARNING,
        )
    return None


def _bad_build(snapshot: Snapshot, pool: Pool, config: KubeObject, options: Options) -> _Fault | None:
    build = current_build(snapshot, pool)
    if not build:
        return None
    job = f"-n {kinds.MCO_NAMESPACE} {shlex.quote(f'job/build-{build.name}')}"
    again = f"{_annotate(config, 'rebuild=')} builds again, and the nodes then update"
    what = f"{build.ref}, the image of pool {pool.name} from {config.ref},"
    if failure := failure_of_build(build):
        mend = origin_of(snapshot, config.ref).how_to_change("Correct the Containerfile, push target or secrets in")
        advice = f"Save the cause first: `oc logs {job} --all-containers`. {mend} If the cause lay elsewhere, {again}."
        failed = failure.type == "Failed"
        return _Fault(
            [build.ref],
            f"{what} {'has failed' if failed else 'was interrupted'}, and nothing retries it",
            advice if failed else f"Its Job was deleted. {again}.",
            failure.since,
            f"{failure.type}: {quote(failure.message)}",
        )
    if is_running(build) and older_than(snapshot, build.created, 2 * options.stuck_after):
        advice = (
            f"A build has no deadline. `oc describe {job}` shows a pod that is Pending, and its log one that hangs."
        )
        return _Fault([build.ref], f"{what} does not finish", advice, build.created, severity=Severity.WARNING)
    return None


RULES = (Rule(OS_BUILD_FAILED, os_build_failed, traits=[Trait.ADVICE_RELEASES]),)
