"""The files with which reviewers once got a wrong verdict."""

import pytest

from plugins.module_utils._kube import kinds
from tests.shared_data import ROOT
from tests.unit.builders import obj
from tests.unit.mco.render.clusters import settled
from tests.unit.subjects.preflight.test_preflight import RUNTIME, costs, judge
from unstick_mco_lab.tools import tool

INPUTS = ROOT.parent / "shared" / "review" / "inputs"
PASSING = ["m.yaml", "maxpods.yaml", "motd.yaml", "pdb.yaml", "c07-patch-delete.yaml"]
PASSING += [f"gitops/{name}" for name in ("base", "overlays/prod", "idms", "telco", "telco-tuned.yaml")]
UNOPENED = ["gitops/butane", "gitops/helm", "gitops/pg"]
REJECTED = [
    "bad1.yaml",
    "bad2.yaml",
    "c0[236]-*",
    "fatal-kubelet.yaml",
    "killer.yaml",
    "master-all-at-once.yaml",
    "pf/*",
]
REJECTED += ["gitops/acm", "gitops/tmpl", "gitops/ztp/*"]
pytestmark = pytest.mark.skipif(not INPUTS.is_dir(), reason="the reviewers' files are not part of the project")


@pytest.mark.parametrize("pattern", PASSING + UNOPENED + REJECTED)
def test_the_verdict(pattern, monkeypatch, tmp_path):
    (tmp_path / "oc").symlink_to(tool("oc"))
    monkeypatch.setenv("PATH", str(tmp_path))
    pids = obj(kinds.RUNTIME_CONFIG, "worker-pids", {**RUNTIME["spec"], "containerRuntimeConfig": {"pidsLimit": 2048}})
    verdicts = [judge(settled("4.20.2", pids), str(path)) for path in INPUTS.glob(pattern)]
    assert verdicts
    for verdict in verdicts:
        rejected = any(item.severity != "info" for item in verdict.counted.findings)
        assert (rejected, bool(verdict.diagnosis.error)) == (pattern in REJECTED, pattern in UNOPENED)
        assert pattern not in PASSING or bool(costs(verdict)) == (
            pattern not in ("pdb.yaml", "gitops/telco-tuned.yaml")
        )
