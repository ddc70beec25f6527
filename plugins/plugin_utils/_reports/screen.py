"""Renders the operator's screen: what is wrong, the proof, and the one command to run next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from ...module_utils._base.text import count, duration, listing, short
from ...module_utils._diagnosis.findings import Severity
from ...module_utils._kube.objects import Ref, parse_time
from ...module_utils._reports.report_types import (
    FindingJson,
    RepairJson,
    Report,
    ReportData,
    RolloutState,
    as_report,
)
from .chains import advice_of, chains_of, serious_findings
from .next_command import Invocation, offer_of
from .tables import node_table, one_line, pool_table
from .wording import (
    hold_line,
    notes_of,
    place_of,
    repair_line,
    resolved_lines,
    rollout_facts,
    server_words,
    standing_words,
)

_MOST_PROOFS = _MOST_ADVICE = _MOST_REPAIRS_PER_ROLE = 3
_MOST_COMMANDS = 4


def render_screen(data: ReportData, invocation: Invocation, state: str = "") -> str:
    """Renders a cluster's screen. `state` is shown in place of the report's status."""
    report = as_report(data)
    chains = chains_of(report)
    story = [
        _headline(report, state or report["status"], [chain[0] for chain in chains]),
        server_line(report.get("server", ""), report["live"]),
        *([labelled("ERROR", report["error"])] if report["error"] else []),
        *(line for chain in chains for line in _cause_lines(chain, report)),
        *(labelled(label.upper(), text) for label, text in notes_of(report)),
        *(labelled("RESOLVED", line) for line in resolved_lines(report)),
        *(labelled("IGNORED", finding["id"]) for finding in report["findings"] if finding["ignored"]),
        *_run_lines(report),
        *_plan_lines(report["plan"]["repairs"]),
        *_next_lines(report, invocation),
        *_skipped_lines(report),
    ]
    return "\n\n".join(
        "\n".join(part) for part in (pool_table(report["pools"]), node_table(report["nodes"]), story) if part
    )


def labelled(label: str, text: str) -> str:
    return f"{label:<9}{one_line(short(text), 900)}"


def server_line(server: str, live: bool, cluster: str = "") -> str:
    return labelled("SERVER", server_words(server, live) + (f" ({cluster})" if cluster else ""))


def _next_lines(report: Report, invocation: Invocation) -> Iterator[str]:
    offer = offer_of(report, invocation)
    answers = 0
    for command, warning in zip_longest(offer.commands, offer.warnings):
        if warning:
            yield from (f"{'NEXT':<9}{command}", labelled("", f"! {warning}"))
        elif (answers := answers + 1) <= _MOST_COMMANDS:
            yield f"{'OR' if answers > 1 else 'NEXT':<9}{command}"
    yield from (labelled("", f"! {note}") for note in offer.notes)


def _plan_lines(repairs: Sequence[RepairJson]) -> Iterator[str]:
    for role, same in groupby(repairs, key=lambda repair: repair["role"]):
        first, others = _split(list(same), _MOST_REPAIRS_PER_ROLE)
        yield from (line for repair in first for line in repair_lines(repair))
        if others:
            yield labelled("", f"and {count(len(others), 'more repair')} by {role}, which the report lists")


def _split(items: list[RepairJson], most: int) -> tuple[list[RepairJson], list[RepairJson]]:
    """Splits items into those to show and the rest. A single one left over is shown: it takes no more room."""
    return (items, []) if len(items) <= most + 1 else (items[:most], items[most:])


def repair_lines(repair: RepairJson) -> Iterator[str]:
    yield labelled("HELD" if repair["held"] else "REPAIR", repair_line(repair))
    for note in repair["notes"]:
        yield labelled("", f"- {note}")
    for hold in repair["holds"]:
        yield labelled("", f"! {hold_line(hold)}")


def _headline(report: Report, state: str, causes: Sequence[FindingJson]) -> str:
    status, serious = state.upper().replace("_", " "), serious_findings(report)
    now = parse_time(report["observed_at"])
    starts = [
        start for item in serious if item["severity"] == Severity.CRITICAL and (start := parse_time(item["since"]))
    ]
    seconds = (now - min(starts)).total_seconds() if now and starts else 0
    if seconds >= 60:
        status += f" for {duration(seconds)}"
    nodes = {ref["name"] for finding in serious for ref in finding["objects"] if ref["kind"] == "Node"}
    extent = ", ".join(count(number, noun) for number, noun in ((len(causes), "cause"), (len(nodes), "node")) if number)
    run = report.get("run")
    changes = f"(run {run['id']})" if run and run["id"] else "(nothing was changed)"
    return "  ".join(one_line(part) for part in (report["cluster"], report["version"], status, extent, changes) if part)


def _cause_lines(chain: Sequence[FindingJson], report: Report) -> Iterator[str]:
    cause = chain[0]
    yield labelled("CAUSE", cause["summary"])
    if standing := standing_words(chain, report):
        yield labelled("SEEN", standing)
    for culprit in cause["objects"][:1]:
        # A long list or message may have been cut.
        if culprit["kind"] != "Node" and short(culprit["name"]) not in labelled("", cause["summary"]):
            yield labelled("CULPRIT", str(Ref(**culprit)))
    yield from (f"{'WHERE':<9}{one_line(place_of(item))}" for item in cause.get("locations", [])[:_MOST_PROOFS])
    yield from (labelled("PROOF", proof) for proof in cause["evidence"][:_MOST_PROOFS])
    impacts = [symptom["summary"] for symptom in chain[1:]] or [cause["impact"]]
    yield from (labelled("IMPACT", impact) for impact in impacts if impact)
    yield from (labelled("DO NOT", text) for text in dict.fromkeys(item["do_not"] for item in chain[:2]) if text)
    yield from (f"{'ADVICE':<9}{one_line(advice)}" for advice in advice_of(chain, report)[:_MOST_ADVICE])


def _run_lines(report: Report) -> Iterator[str]:
    run = report.get("run")
    yield from (labelled(label.upper(), text) for label, text in rollout_facts(report))
    if not run or run["check_mode"]:
        return
    for repair in run["repairs"]:
        yield labelled("DONE", repair["summary"])
    if run["id"]:
        is_back = "rollout" in report and report["rollout"]["state"] == RolloutState.TAKEN_BACK
        undo = "" if is_back else f"; undo takes -e mco_run_id={run['id']}"
        yield labelled("", f"{count(run['reboots'], 'reboot')} caused{undo}")


def _skipped_lines(report: Report) -> Iterator[str]:
    if not report["pools"]:
        return
    by_reason: dict[str, list[str]] = {}
    for skipped in report["skipped"]:
        by_reason.setdefault(skipped["why"], []).append(skipped["rule"])
    for why, rules in by_reason.items():
        yield labelled("SKIPPED", f"{listing(dict.fromkeys(rules), most=4)} ({why})")
    if report.get("drift_checked") is False:
        way = "; -e mco_check_drift=true compares them" if report["live"] else ""
        yield labelled("SKIPPED", f"files on the nodes (no host access){way}")
