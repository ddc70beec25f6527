"""Puts into plain text what the screen, the Markdown and the HTML report all say."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...module_utils._base.enums import TextEnum
from ...module_utils._base.text import count, duration, listing, short
from ...module_utils._diagnosis.findings import Severity
from ...module_utils._kube.objects import parse_time
from ...module_utils._reports.report_types import (
    FindingJson,
    HoldJson,
    ImpactJson,
    ManifestJson,
    NodeJson,
    PoolJson,
    RepairJson,
    Report,
    RolloutJson,
    RolloutState,
    RunJson,
)
from .chains import chains_of, held_findings, serious_findings
from .fleet_types import Summary
from .tables import node_state

NODE_HEADER = ("Node", "Pool", "State", "Current", "Desired", "Reason")
IMPACT_HEADER = ("Pool", "Nodes", "Action", "Why")


class PoolCondition(TextEnum):
    """The one word that the overview has for a pool."""

    NONE = ""
    DEGRADED = "degraded"
    PAUSED = "paused"
    STUCK = "stuck"
    UPDATING = "updating"


def server_words(server: str, live: bool) -> str:
    return (server or "not known") if live else "none, this is a dump"


def server_of(cluster: Report) -> str:
    """Names the cluster's API server. A report or an artifact of an earlier release has none."""
    return server_words(cluster.get("server", ""), cluster["live"])


def notes_of(cluster: Report) -> Iterator[tuple[str, str]]:
    """The report's notes, and the findings that are only worth knowing, with the advice of those with a held repair."""
    yield from (("Progress", text) for text in cluster.get("in_progress", ()))
    yield from (("Note", note) for note in cluster.get("notes", ()))
    held = held_findings(cluster)
    for item in cluster["findings"]:
        if item["severity"] == Severity.INFO and not item["ignored"]:
            yield "Note", item["summary"]
            if item["id"] in held and item["advice"]:
                yield "Advice", item["advice"]


def fleet_notes(clusters: Sequence[Summary]) -> Iterator[str]:
    """Each note once, after the names of its clusters."""
    for note in dict.fromkeys(note for item in clusters for note in item.get("notes", ())):
        yield f"{listing((item['cluster'] for item in clusters if note in item.get('notes', ())), 8)}: {note}"


def node_cells(node: NodeJson) -> tuple[str, ...]:
    configs = (short(node["current_config"]), short(node["desired_config"]))
    return (node["name"], node["pool"] or "", node_state(node), *configs, short(node["reason"])[:400])


def impact_cells(item: ImpactJson) -> tuple[object, ...]:
    return item["pool"], item["nodes"], item["action"], short(item["why"])


def pool_condition(pool: PoolJson, cluster: Report) -> PoolCondition:
    """The gravest condition of a pool. Only the findings tell a blocked pool from one that is updating."""
    blocked = any(
        item["severity"] == Severity.CRITICAL and pool["name"] in item["pools"] for item in serious_findings(cluster)
    )
    states = {
        PoolCondition.DEGRADED: pool["degraded"],
        PoolCondition.PAUSED: pool["paused"],
        PoolCondition.STUCK: blocked,
        PoolCondition.UPDATING: pool["updating"],
    }
    return next((name for name, holds in states.items() if holds), PoolCondition.NONE)


def cause_of(cluster: Report) -> str:
    """The gravest thing that is wrong, in one line."""
    chains = chains_of(cluster)
    more = f" (and {count(len(chains) - 1, 'more cause')})" if chains[1:] else ""
    failure = cluster["run"]["error"] if "run" in cluster else ""
    return short(chains[0][0]["summary"]) + more if chains else cluster["error"] or failure


def age_of(chain: Sequence[FindingJson], cluster: Report) -> str:
    """How long the trouble has lasted, by the cluster's own clocks or else since a health check first saw it."""
    starts = [
        start for item in chain for text in (item["since"], item.get("first_seen")) if (start := parse_time(text))
    ]
    now = parse_time(cluster["observed_at"])
    return duration((now - min(starts)).total_seconds()) if now and starts and min(starts) < now else ""


def news_words(cluster: Report) -> str:
    if "changes" not in cluster:
        return ""
    changes = cluster["changes"]
    counts = [f"{len(ids)} {word}" for word, ids in (("new", changes["new"]), ("resolved", changes["resolved"])) if ids]
    return ", ".join([*(["new"] if changes["lost"] else []), *counts])


def standing_words(chain: Sequence[FindingJson], cluster: Report) -> str:
    """Whether a cause is new, or since when it stands. Empty without a baseline."""
    if "changes" not in cluster:
        return ""
    since = chain[0].get("first_seen", "")[:16].replace("T", " ")
    return "new" if any(item.get("new") for item in chain) else f"standing since {since} UTC"


def resolved_lines(cluster: Report) -> list[str]:
    return list(map(short, cluster["changes"]["resolved_summaries"])) if "changes" in cluster else []


def code_spans(text: str) -> list[tuple[str, bool]]:
    """The parts of a text, each with whether it stood between backticks."""
    return [(part, bool(position % 2)) for position, part in enumerate(re.split(r"`([^`]+)`", text)) if part]


def plan_line(cluster: Summary) -> str:
    repairs, held = cluster["plan"]["repairs"], sum(repair["held"] for repair in cluster["plan"]["repairs"])
    costs = f"{count(len(repairs), 'repair')}, {count(cluster['plan']['reboots'], 'reboot')}" if repairs else ""
    return "; ".join(filter(None, (cluster["outcome"], costs, f"{held} held" if held else "")))


def repair_line(repair: RepairJson) -> str:
    cost = f"reboots {listing(repair['reboots'])}" if repair["reboots"] else "no reboot" if repair["steps"] else ""
    summary = short(repair["summary"])
    return summary[:1].upper() + summary[1:] + (f" ({cost})" if cost else "")


def hold_line(hold: HoldJson) -> str:
    return short(hold["reason"]) + (f" [{hold['variable']}]" if hold["variable"] else "")


def facts(cluster: Report) -> Iterator[tuple[str, str]]:
    """What is left to say of a cluster once its causes are told."""
    said = [
        ("Server", server_of(cluster)),
        ("Observed", f"{cluster['observed_at']}, {'live' if cluster['live'] else 'in a dump'}"),
        ("Preflight", "this is the cluster as it would be" if "preflight" in cluster else ""),
        ("Cluster id", cluster["cluster_id"]),
        ("Plan digest", cluster["plan"]["digest"] if cluster["plan"]["repairs"] else ""),
        *(("Held" if item["held"] else "Planned", repair_line(item)) for item in cluster["plan"]["repairs"]),
        *(_run_facts(cluster["run"]) if "run" in cluster else ()),
        *rollout_facts(cluster),
        *(("Resolved", line) for line in resolved_lines(cluster)),
        ("Shortened", "its lists were cut; the cluster's JSON report is whole" if "shortened" in cluster else ""),
        *notes_of(cluster),
        *(("Ignored", item["summary"]) for item in cluster["findings"] if item["ignored"]),
        ("Skipped", listing(dict.fromkeys(item["rule"] for item in cluster["skipped"])) if cluster["pools"] else ""),
    ]
    yield from ((label, text) for label, text in said if text)


def _run_facts(run: RunJson) -> list[tuple[str, str]]:
    done = [] if run["check_mode"] else run["repairs"]
    return [("Run", run["id"]), *(("Done", repair_line(item)) for item in done), ("Run failed", run["error"])]


def rollout_facts(cluster: Report) -> Iterator[tuple[str, str]]:
    if "rollout" not in cluster:
        return
    rollout, failure = cluster["rollout"], cluster["rollout"].get("failure")
    if failure:
        yield "Failed" if failure["culprits"] else "Stopped", failure["why"]
        yield from [("Culprit", listing(failure["culprits"]))] if failure["culprits"] else ()
    passed = f"{count(len(rollout['passed']), 'node')} passed, {len(rollout['left'])} to go"
    paused = f"{passed}; {listing(rollout['paused_pools'], 20)} must stay paused"
    told = {
        RolloutState.UNCHANGED: "the cluster has this change already",
        RolloutState.WAITING: f"it waits: {paused}",
        RolloutState.STOPPED: f"it has stopped: {paused}",
        RolloutState.TAKEN_BACK: f"it was taken back, and had reached {listing(rollout['moved']) or 'no node'}",
        RolloutState.DONE: f"it is done: {count(len(rollout['passed']), 'node')} passed",
    }
    yield from (("Rollout", text) for state, text in told.items() if state == rollout["state"])
    if times := cluster["run"].get("node_times") if "run" in cluster else None:
        slowest = max(times, key=lambda item: item["seconds"])
        yield "Slowest", f"{slowest['node']} took {duration(slowest['seconds'])}; the report has each node's times"
    if left_out := rollout["not_applied"]:
        names = listing(f"{item['kind']}/{item['name']}" for item in left_out)
        yield "Left out", f"{names}: {left_out[0]['why']}"


def time_words(rollout: RolloutJson) -> str:
    return f"{rollout['at'][:16].replace('T', ' ')} UTC" if rollout["at"] else "time not on record"


def cost_words(rollout: RolloutJson) -> str:
    nodes = count(rollout["nodes"], "node")
    costs = {"reboot": f"reboot of {nodes}", "drain": f"drain of {nodes}", "reload": f"reload on {nodes}"}
    states = {
        "paused": "waits in the paused pool",
        "rolling": "under way",
        "superseded": "replaced within seconds, so few nodes or none took it",
        "done": f"finished {rollout['finished_at']}" if rollout["finished_at"] else "",
    }
    cost = costs.get(rollout["action"], f"no disruption of {nodes}") + (" (assumed)" if rollout["assumed"] else "")
    return ", ".join(filter(None, (cost, states.get(rollout["state"]))))


def source_lines(rollout: RolloutJson) -> Iterator[str]:
    for source in rollout["sources"]:
        writer = f", written by {source['written_by']}" if source["written_by"] else ""
        yield source["summary"] + writer + (f", kept by {source['kept_by']}" if source["kept_by"] else "")
    if rollout["untraced"]:
        yield f"from an object that has been edited or deleted since: {listing(rollout['untraced'])}"
    if not rollout["changes"]:
        yield rollout["why"] or "nothing on the nodes changes"
    yield short(
        f"{'a return to' if rollout['returned'] else 'to'} {rollout['new_config']}, from {rollout['old_config']}"
    )


def place_of(item: ManifestJson) -> str:
    """Where a manifest is written, and what it came out of."""
    place = f"{item['origin']}:{item['line']}" if "line" in item else item["origin"]
    return f"{place} (in {item['via']})" if "via" in item else place
