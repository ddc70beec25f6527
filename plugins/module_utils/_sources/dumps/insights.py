"""Undoes, or drops, what the Insights operator strips and anonymises."""

from __future__ import annotations

import copy
import re

from ..._base.errors import InputError
from ..._kube import kinds
from ..._kube.kinds import Kind
from ..._kube.objects import dig, dig_list, dig_map, dig_text
from ..._mco.nodes import Node
from ..._mco.pools import Pool
from .capture import Capture
from .documents import parse_contents

_GATHERERS = {"containerruntimeconfigs": kinds.RUNTIME_CONFIG, "kubeletconfigs": kinds.KUBELET_CONFIG}
_PROXY_FIELDS = ("httpProxy", "httpsProxy", "noProxy")


def settle_insights(capture: Capture, gatherers: bytes) -> None:
    capture.listed |= _gathered_whole(gatherers)
    capture.partial.setdefault(kinds.MACHINE_CONFIG, "Insights keeps only some MachineConfigs, without their files")
    capture.partial.setdefault(kinds.POD, "Insights keeps only some pods")
    configs = capture.all(kinds.MACHINE_CONFIG)
    capture.add({key: value for key, value in config.raw.items() if key != "spec"} for config in configs)
    for proxy in capture.all(kinds.PROXY):
        if any(part.get(key) for part in (proxy.spec, proxy.status) for key in _PROXY_FIELDS):
            del capture.objects[proxy.ref]
            capture.partial[kinds.PROXY] = "Insights anonymises the proxy's addresses"
    pools = capture.all(kinds.POOL)
    for node in capture.all(kinds.NODE):
        for pool in pools:
            if re.fullmatch(rf"rendered-{re.escape(pool.name)}-[0-9a-f]+", node.desired):
                _restore_labels(capture, node, pool)


def _gathered_whole(gatherers: bytes) -> set[Kind]:
    """The kinds whose gatherer ran without an error, which proves "none" where it wrote no file."""
    try:
        accounts = parse_contents(gatherers).objects
    except InputError:
        return set()
    reports = [report for account in accounts for report in dig_list(account, "status_reports")]
    clean = [dig_text(report, "name") for report in reports if not dig(report, "errors") and not dig(report, "panic")]
    subjects = {name.rpartition("/")[2].replace("_", "") for name in clean}
    return {kind for subject, kind in _GATHERERS.items() if subject in subjects}


def _restore_labels(capture: Capture, node: Node, pool: Pool) -> None:
    """Puts back the label values that were overwritten with x.

    A node with a pool's config has those that it selects.
    """
    wanted = dict(dig_map(pool.spec, "nodeSelector", "matchLabels"))
    for expression in dig_list(pool.spec, "nodeSelector", "matchExpressions"):
        if dig_text(expression, "operator") == "In" and dig_list(expression, "values"):
            wanted[dig_text(expression, "key")] = expression["values"][0]
    hidden = {key: value for key, value in wanted.items() if re.fullmatch("x+", dig_text(node.labels, key))}
    if hidden:
        raw = copy.deepcopy(node.raw)
        raw["metadata"]["labels"].update(hidden)
        capture.add([raw])
