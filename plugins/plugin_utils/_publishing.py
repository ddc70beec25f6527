"""Writes reports to files on the control node."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import tempfile
from datetime import datetime, timezone
from typing import Callable, NamedTuple

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import count
from ..module_utils._kube.objects import parse_time
from ..module_utils._reports.report_types import (
    Report,
    ReportData,
    as_report,
)
from ._reports.fleet import fleet_report, summary_of
from ._reports.fleet_types import FleetReport
from ._reports.markdown import render_markdown
from ._reports.page import render_page


class Contents(NamedTuple):
    """What a format is rendered from."""

    # A cluster's report, or the fleet's.
    document: Report | FleetReport
    # The same as a fleet's report: one cluster is a fleet of one.
    fleet: FleetReport
    title: str


# By file extension. Each is written for every cluster and for the fleet.
FORMATS: dict[str, Callable[[Contents], str]] = {
    "json": lambda contents: json.dumps(contents.document, indent=1) + "\n",
    "md": lambda contents: render_markdown(contents.fleet, contents.title),
    "html": lambda contents: render_page(contents.fleet, contents.title),
}


def write_reports(data: ReportData, folder: str) -> list[str]:
    """Writes a cluster's report in every format, and returns the paths."""
    report = as_report(data)
    name, observed = report["cluster"], parse_time(report["observed_at"]) or datetime.now(timezone.utc)
    return _write_formats(folder, name, Contents(report, fleet_report([summary_of(report, name)], observed), name))


def write_fleet_reports(fleet: FleetReport, folder: str) -> list[str]:
    """Writes the fleet's report in every format, in a folder of its own so that no host's name can clash with it."""
    contents = Contents(fleet, fleet, count(len(fleet["clusters"]), "cluster"))
    return _write_formats(os.path.join(folder, "fleet"), "index", contents)


def _write_formats(folder: str, name: str, contents: Contents) -> list[str]:
    texts = {f"{name}.{extension}": render(contents) for extension, render in FORMATS.items()}
    written: list[str] = []
    try:
        written.extend(write_file(folder, file, text) for file, text in texts.items())
    finally:
        # An earlier run's report would be taken for this one's. A full disk still lets it be deleted.
        for path in {_path_of(folder, file) for file in texts} - set(written):
            with contextlib.suppress(OSError):
                os.remove(path)
    return written


def _path_of(folder: str, name: str) -> str:
    """The file's absolute path. Slashes are encoded, since a host that is named after a context has some."""
    return os.path.join(os.path.abspath(folder), name.replace("%", "%25").replace("/", "%2F"))


def write_file(folder: str, name: str, text: str) -> str:
    """Writes a file atomically, so that a reader never sees half of it, and returns its path."""
    path = _path_of(folder, name)
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            draft = os.path.join(scratch, "report")
            with open(draft, "w", encoding="utf-8") as file:
                file.write(text)
            os.replace(draft, path)
    except OSError as error:
        raise InputError(f"cannot write the report to {folder}: {error.strerror}") from None
    return path


def remove_files(folder: str, prefix: str) -> None:
    for path in glob.glob(f"{glob.escape(_path_of(folder, prefix))}*.yaml"):
        with contextlib.suppress(OSError):
            os.remove(path)
