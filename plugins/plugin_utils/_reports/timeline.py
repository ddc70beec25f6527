"""Puts a cluster's past rollouts into words, for the screen, and lays them out on the page's timeline."""

from __future__ import annotations

from typing import NamedTuple

from ...module_utils._base.text import count
from ...module_utils._kube.objects import parse_time
from ...module_utils._reports.report_types import Report, ReportData, RolloutJson, as_report
from .screen import labelled, server_line
from .tables import one_line
from .wording import cost_words, source_lines, time_words

# Marks at the very ends of the axis would be cut in half.
_MARGIN = 2.0


class Mark(NamedTuple):
    # From the left, in percent.
    position: str
    # The rollout's place in the history.
    number: int
    rollout: RolloutJson


def history_screen(data: ReportData) -> str:
    report = as_report(data)
    rollouts = report["history"]
    lines = [
        one_line(f"{report['cluster']}  {report['version']}  {count(len(rollouts), 'rollout')} on record"),
        server_line(report.get("server", ""), report["live"]),
    ]
    # The newest comes last, where a terminal shows it.
    for rollout in reversed(rollouts):
        lines += ["", one_line(f"{time_words(rollout)}  {rollout['pool']}  {cost_words(rollout)}")]
        lines += [labelled("", line) for line in source_lines(rollout)]
    return "\n".join([*lines, "", *(labelled("LIMIT", limit) for limit in report["history_limits"])])


def lanes_of(report: Report) -> dict[str, list[Mark]]:
    """Each pool's rollouts on one axis, from the first rollout to the moment of the report."""
    rollouts, now = report["history"], parse_time(report["observed_at"])
    # A return that has no time came after all else.
    moments = [moment.timestamp() if (moment := parse_time(item["at"]) or now) else 0.0 for item in rollouts]
    start, end = min(moments, default=0.0), max([*moments, now.timestamp() if now else 0.0])
    lanes: dict[str, list[Mark]] = {}
    for number, (rollout, seconds) in enumerate(zip(rollouts, moments)):
        position = _MARGIN + (100 - 2 * _MARGIN) * (seconds - start) / max(end - start, 1)
        lanes.setdefault(rollout["pool"], []).append(Mark(f"{position:.1f}", number, rollout))
    return lanes
