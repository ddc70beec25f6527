"""Writes the files of the repairs that have to be made in Git, and says how to apply them."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator

import yaml

from ..module_utils._kube.objects import Json
from ..module_utils._reports.report_types import ReportData, as_report
from ._publishing import remove_files, write_file
from ._reports.screen import labelled

# The key of a repair's details, which `_subjects/preflight/source_changes.py` fills in.
_CHANGE = "source_change"


def write_source_files(data: ReportData, folder: str | None) -> tuple[list[str], list[str]]:
    """The paths, and the lines for the screen. The files of an earlier run go, since they may be out of date."""
    report = as_report(data)
    changes = [repair["details"][_CHANGE] for repair in report["plan"]["repairs"] if _CHANGE in repair["details"]]
    if not folder:
        return [], [labelled("FILES", "-e mco_report_dir=reports writes the change as YAML")] if changes else []
    prefix = f"{report['cluster']}.change."
    remove_files(folder, prefix)
    paths, commands = [], []
    for name, documents, verb in _files(changes):
        paths.append(
            write_file(
                folder,
                f"{prefix}{name}.yaml",
                yaml.safe_dump_all(json.loads(json.dumps(documents)), explicit_start=True),
            )
        )
        commands.append(shlex.join(["oc", *verb, paths[-1]]))
    lines = [labelled("FILES", "commit this change at its source. In this order, it amounts to:")] if commands else []
    return paths, [*lines, *(f"{'':<9}{command}" for command in commands)]


def _files(changes: list[Json]) -> Iterator[tuple[str, list[Json], list[str]]]:
    """Each file's name, its documents, and the words of oc that take it."""
    apply, patch, delete = (
        [item for change in changes for item in change[key]] for key in ("apply", "patch", "delete")
    )
    if apply:
        yield "apply", apply, ["apply", "-f"]
    for item in patch:
        kind, name = item["kind"].lower(), item["metadata"]["name"]
        yield f"patch.{name}", [item], ["patch", kind, name, "--type", "merge", "--patch-file"]
    if delete:
        yield "delete", delete, ["delete", "-f"]
