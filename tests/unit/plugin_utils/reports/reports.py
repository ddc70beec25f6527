"""Reports of small clusters in various states."""

from plugins.module_utils._base.options import Options
from plugins.module_utils._kube import kinds
from plugins.module_utils._reports.report import build_report, unknown_report
from plugins.plugin_utils._reports.fleet import fleet_report, summary_of
from tests.unit.builders import NOW, obj
from tests.unit.diagnosis.clusters import cluster, degraded, rolling
from tests.unit.product import PLANNERS, diagnose, plan_for

# Every way to start markup or a template.
HOSTILE = "<img src=x id=planted>\"'&amp; | [a](http://b) `c` *d* _e_\n# f @g {{ 7*7 }} {% if 1 %} {# h"
EMPTY_ENTRY = obj(kinds.IMAGE, "cluster", {"registrySources": {"insecureRegistries": ["", "a.example.com"]}})


def report_of(name, *changes, **options):
    snapshot, options = cluster(*changes), Options(**options)
    diagnosis = diagnose(snapshot, options)
    return build_report(name, snapshot, diagnosis, plan_for(snapshot, options, PLANNERS))


def stuck(name, reason="something new went wrong"):
    return report_of(name, rolling(), degraded(reason))


def fleet_of(*reports):
    return fleet_report([summary_of(report, report["cluster"]) for report in reports], NOW)


def mixed_fleet():
    dead = unknown_report("dead", "cannot reach it", live=True)
    return fleet_of(report_of("calm"), dead, stuck("west"), report_of("typo", EMPTY_ENTRY), stuck("east"))


def everywhere(value, text, key=""):
    """The report with the text added to every string that is not one of a fixed set."""
    if isinstance(value, dict):
        return {name: everywhere(item, text, name) for name, item in value.items()}
    if isinstance(value, list):
        return [everywhere(item, text, key) for item in value]
    return value + text if isinstance(value, str) and key not in ("status", "severity") else value


def hostile_fleet():
    reports = (stuck("west"), report_of("typo", EMPTY_ENTRY), unknown_report("dead", "no", live=True))
    return fleet_of(*(everywhere(report, HOSTILE) for report in reports))
