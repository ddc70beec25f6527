"""Writes reports to files on the control node."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import tempfile
from collections.abc import Collection, Sequence
from datetime import datetime, timezone
from typing import Callable, NamedTuple

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import count
from ..module_utils._kube.objects import Json, dig_list, dig_text, parse_time
from ..module_utils._operations.arguments import REPORT_FILES
from ..module_utils._reports.report import SCHEMA_VERSION
from ..module_utils._reports.report_types import (
    Report,
    ReportData,
    as_report,
)
from ._reports.fleet import fleet_report, summary_of
from ._reports.fleet_types import FleetReport
from ._reports.junit import render_junit
from ._reports.markdown import render_markdown
from ._reports.metrics import render_metrics
from ._reports.page import render_page


class Contents(NamedTuple):
    """What a format is rendered from."""

    # A cluster's report, or the fleet's.
    document: Report | FleetReport
    # The same as a fleet's report: one cluster is a fleet of one.
    fleet: FleetReport
    # Each cluster, as whole as it is at hand.
    clusters: Sequence[Report]
    title: str


class Format(NamedTuple):
    extension: str
    render: Callable[[Contents], str]


# Each is written for every cluster and for the fleet.
FORMATS = {
    "json": Format("json", lambda contents: json.dumps(contents.document, indent=1) + "\n"),
    "md": Format("md", lambda contents: render_markdown(contents.fleet, contents.title)),
    "html": Format("html", lambda contents: render_page(contents.fleet, contents.title)),
    "prom": Format("prom", lambda contents: render_metrics(contents.clusters)),
    "junit": Format("junit.xml", lambda contents: render_junit(contents.clusters)),
}
_USUAL: Sequence[str] = REPORT_FILES["report_formats"]["default"]


def formats_of(params: Json) -> list[str]:
    """The JSON file is the next run's baseline, so with one it is always written."""
    wanted = [name for name in params.get("report_formats") or _USUAL if name in FORMATS]
    return list(dict.fromkeys([*wanted, *(["json"] if params.get("baseline") else [])]))


def write_reports(data: ReportData, folder: str, formats: Sequence[str] = _USUAL) -> list[str]:
    """Writes a cluster's report, and returns the paths."""
    report = as_report(data)
    name, observed = report["cluster"], parse_time(report["observed_at"]) or datetime.now(timezone.utc)
    if "known" not in report and (known := _earlier(folder, f"{name}.json").get("known")):
        # A repair's report must not cost the next health check its baseline.
        report = {**report, "known": known}
    fleet = fleet_report([summary_of(report, name)], observed)
    return _write_formats(folder, name, Contents(report, fleet, [report], name), formats)


def left_out_of(folder: str, hosts: Collection[str]) -> list[Json]:
    """What the fleet's last report says of these hosts."""
    earlier = _earlier(os.path.join(folder, "fleet"), "index.json")
    summaries = dig_list(earlier, "clusters") if earlier.get("schema_version") == SCHEMA_VERSION else []
    return [{**summary, "earlier": True} for summary in summaries if dig_text(summary, "host") in hosts]


def write_fleet_reports(fleet: FleetReport, folder: str, formats: Sequence[str] = _USUAL) -> list[str]:
    """Writes the fleet's report, in a folder of its own so that no host's name can clash with it.
    Its JSON file is always among them, since a later run on a part of the fleet builds on that.
    """
    contents = Contents(fleet, fleet, fleet["clusters"], count(len(fleet["clusters"]), "cluster"))
    return _write_formats(os.path.join(folder, "fleet"), "index", contents, list(dict.fromkeys(["json", *formats])))


def _write_formats(folder: str, name: str, contents: Contents, formats: Sequence[str]) -> list[str]:
    texts = {f"{name}.{FORMATS[each].extension}": FORMATS[each].render(contents) for each in formats}
    written: list[str] = []
    try:
        written.extend(write_file(folder, file, text) for file, text in texts.items())
    finally:
        # An earlier run's report would be taken for this one's. A full disk still lets it be deleted.
        for path in {_path_of(folder, file) for file in texts} - set(written):
            with contextlib.suppress(OSError):
                os.remove(path)
    return written


def read_json(folder: str, name: str) -> Json:
    """The object in a file that a run has written, or an empty one where there is no such file."""
    try:
        with open(_path_of(folder, name), "rb") as file:
            found = json.load(file)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"{name} in {folder}: {getattr(error, 'strerror', '') or 'it is not valid JSON'}") from None
    if not isinstance(found, dict):
        raise InputError(f"{name} in {folder}: it is no report")
    return found


def _earlier(folder: str, name: str) -> Json:
    """A file that is about to be replaced need not be sound."""
    try:
        return read_json(folder, name)
    except InputError:
        return {}


def _path_of(folder: str, name: str) -> str:
    """The file's absolute path. Slashes are encoded, since a host that is named after a context has some."""
    return os.path.join(os.path.abspath(folder), name.replace("%", "%25").replace("/", "%2F"))


def write_file(folder: str, name: str, text: str | bytes) -> str:
    """Writes a file atomically, so that a reader never sees half of it, and returns its path."""
    path = _path_of(folder, name)
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            draft = os.path.join(scratch, "report")
            with open(draft, "wb") as file:
                file.write(text if isinstance(text, bytes) else text.encode())
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"cannot write the report to {folder}: {error.strerror}") from None
    return path


def remove_files(folder: str, prefix: str) -> None:
    for path in glob.glob(f"{glob.escape(_path_of(folder, prefix))}*.yaml"):
        with contextlib.suppress(OSError):
            os.remove(path)
