"""Renders a report on one cluster or many as a single HTML page, with no script and nothing to fetch."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from functools import cache
from itertools import filterfalse
from pathlib import Path

import jinja2
from ansible import constants
from jinja2.bccache import Bucket

from ...module_utils._base.text import count, short
from ...module_utils._diagnosis.findings import Status
from ...module_utils._reports.report_types import PoolJson, RepairJson
from . import wording
from .chains import advice_of, chains_of, commands_of, repairs_of
from .fleet import chains_with, needs_a_person, status_words, troubled
from .fleet_types import FleetReport
from .rule_texts import rule_texts
from .timeline import lanes_of

_MOST_POOL_COLUMNS = 4
_BYTECODE = Path(__file__).with_name("__pycache__")


def render_page(fleet: FleetReport, title: str) -> str:
    """Fills in page.html.j2. The commonest pools get a column each in the overview, and the rest share one."""
    used = Counter(pool["name"] for cluster in fleet["clusters"] for pool in cluster["pools"])
    pools = sorted(used, key=lambda name: (name != "master", -used[name], name))
    return _template().render(
        fleet=fleet,
        title=title,
        places={cluster["cluster"]: place for place, cluster in enumerate(fleet["clusters"])},
        troubled=troubled(fleet["clusters"]),
        quiet=list(filterfalse(needs_a_person, fleet["clusters"])),
        pool_columns=pools[:_MOST_POOL_COLUMNS],
        other_pools=pools[_MOST_POOL_COLUMNS:],
    )


class _Cache(jinja2.FileSystemBytecodeCache):
    """Keeps the compiled template. Each cluster's fork would otherwise compile it again."""

    def dump_bytecode(self, bucket: Bucket) -> None:
        # A full disk here is no reason to lose a report that goes elsewhere.
        with contextlib.suppress(OSError):
            super().dump_bytecode(bucket)


@cache
def _template() -> jinja2.Template:
    """Reads and compiles the template on first use. Ansible's own templating is not used: it does not escape."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        # Beside Python's own bytecode, or else in the private folder that Ansible makes for this run.
        bytecode_cache=_Cache(str(_BYTECODE) if os.access(_BYTECODE, os.W_OK) else constants.DEFAULT_LOCAL_TMP),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        Status=Status,
        wording=wording,
        advice_of=advice_of,
        bar_segments=_bar_segments,
        chains_of=chains_of,
        chains_with=chains_with,
        commands_of=commands_of,
        rule_texts=rule_texts,
        count=count,
        degraded_count=_degraded_count,
        folded_repair_lines=_folded_repair_lines,
        lanes_of=lanes_of,
        repairs_of=repairs_of,
        short=short,
        status_words=status_words,
    )
    return environment.get_template("page.html.j2")


def _degraded_count(pool: PoolJson) -> int:
    return min(pool["degraded_machine_count"], pool["machine_count"])


def _bar_segments(pool: PoolJson, condition: wording.PoolCondition) -> list[tuple[str, str]]:
    """The CSS class and the width in percent of each part of a pool's progress bar."""
    total, degraded = pool["machine_count"], _degraded_count(pool)
    done = min(pool["updated_machine_count"], total - degraded)
    moving = min(max(0, pool["unavailable_machine_count"] - degraded), total - degraded - done)
    stuck = condition is wording.PoolCondition.STUCK
    shares = {"done": done, "broken" if stuck else "moving": moving, "degraded": degraded}
    return [(kind, f"{100 * share / total:.1f}") for kind, share in shares.items() if share > 0]


def _folded_repair_lines(repair: RepairJson) -> list[str]:
    """A repair's steps, notes and holds, less the first hold, which is always in sight."""
    steps = [step["description"] for step in repair["steps"]]
    return [*steps, *repair["notes"], *map(wording.hold_line, repair["holds"][1:])]
