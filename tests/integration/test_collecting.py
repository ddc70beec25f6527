"""What is collected from a live cluster gives the diagnosis of that cluster."""

import pytest

from tests.integration.nodes.operate import run
from unstick_mco_lab.scenarios import SCENARIOS


def told(report):
    findings = [
        [item[key] for key in ("id", "severity", "objects", "caused_by", "summary")] for item in report["findings"]
    ]
    return report["status"], findings, [repair["id"] for repair in report["plan"]["repairs"]]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "blocked_drain" else pytest.mark.thorough) for name in SCENARIOS]
)
def test_the_dump_has_the_findings_and_the_repairs_of_its_cluster(lab, tmp_path, name):
    lab.load(name, SCENARIOS[name].flavours[-1]).freeze()
    result = run("collect", lab)
    (tmp_path / "dump.json.gz").write_bytes(bytes.fromhex(result["dump"]))
    saved = run("health_check", lab, source=str(tmp_path / "dump.json.gz"), check_drift=True)["report"]
    assert (result["differing_findings"], saved["live"], lab.writes()) == ([], False, [])
    assert told(saved) == told(run("health_check", lab)["report"])
