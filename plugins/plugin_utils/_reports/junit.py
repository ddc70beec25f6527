"""Renders reports as JUnit XML: a suite for each cluster, and a case for each finding."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ...module_utils._diagnosis.findings import Severity
from ...module_utils._reports.preflight import counted_findings
from ...module_utils._reports.report_types import Report
from .wording import place_of

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_junit(clusters: Sequence[Report]) -> str:
    root = Element("testsuites", name="unstick.mco")
    for cluster in clusters:
        suite = SubElement(root, "testsuite", name=cluster["cluster"], timestamp=cluster["observed_at"].rstrip("Z"))
        for name, outcome, message, details in _cases(cluster):
            case = SubElement(suite, "testcase", classname=cluster["cluster"], name=name)
            if outcome:
                SubElement(case, outcome, message=message).text = details
    for holder in (root, *root):
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        holder.attrib.update({name: str(len(holder.findall(f".//{tag}"))) for name, tag in tags.items()})
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_IN_XML.sub("?", tostring(root, "unicode")) + "\n"


def _cases(cluster: Report) -> Iterator[tuple[str, str, str, str]]:
    """Each case's name, the element that tells its outcome, and that element's message and text."""
    yield "the cluster was judged", "error" if cluster["error"] else "", cluster["error"], ""
    if run := cluster.get("run"):
        yield "the run", "failure" if run["error"] else "", run["error"], ""
    for item in counted_findings(cluster):
        outcome = "skipped" if item["ignored"] else "" if item["severity"] == Severity.INFO else "failure"
        details = [*map(place_of, item.get("locations", ())), *item["evidence"], item["advice"]]
        yield item["id"], outcome, f"{item['severity']}: {item['summary']}", "\n".join(details)
    skipped = {item["rule"]: item["why"] for item in cluster["skipped"]} if cluster["pools"] else {}
    yield from ((rule, "skipped", why, "") for rule, why in skipped.items())
