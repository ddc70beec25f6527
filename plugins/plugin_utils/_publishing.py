"""Puts a report where the operator looks for it: on the screen and in files on the control node."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from datetime import datetime, timezone

from ..module_utils._base.errors import InputError
from ..module_utils._base.text import count
from ..module_utils._kube.objects import Json, parse_time
from ._reports.fleet import fleet_report, summary_of
from ._reports.markdown import render_markdown
from ._reports.page import render_page


def write_reports(report: Json, folder: str) -> list[str]:
    name, observed = report["cluster"], parse_time(report["observed_at"]) or datetime.now(timezone.utc)
    return _write_formats(folder, name, report, fleet_report([summary_of(report, name)], observed), name)


def write_fleet_reports(fleet: Json, folder: str) -> list[str]:
    """In a folder of their own, so that no host's name can clash with theirs."""
    return _write_formats(
        os.path.join(folder, "fleet"), "index", fleet, fleet, count(len(fleet["clusters"]), "cluster")
    )


def _write_formats(folder: str, name: str, data: Json, fleet: Json, title: str) -> list[str]:
    texts = {
        f"{name}.json": json.dumps(data, indent=1) + "\n",
        f"{name}.md": render_markdown(fleet, title),
        f"{name}.html": render_page(fleet, title),
    }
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
    """A host named after a context has slashes in its name."""
    return os.path.join(os.path.abspath(folder), name.replace("%", "%25").replace("/", "%2F"))


def write_file(folder: str, name: str, text: str) -> str:
    """Atomically, so that a reader never sees half a report."""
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
