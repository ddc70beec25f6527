"""Whatever keeps a cluster from being read gives `unknown` and its cause, in a report that is written first."""

import json
import socket

import pytest
import yaml

from plugins.module_utils._operations.diagnosis import HEALTH_CHECK, POOL_INFO
from plugins.module_utils._operations.repairing import REMEDIATE
from tests.integration.calls import call, playbook


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


@pytest.fixture
def faults(lab, closed_port, tmp_path):
    (tmp_path / "broken").write_text("users: [{token: kubeconfig-secret\n")
    server = yaml.safe_load(lab.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
    return {
        "does not exist": {"kubeconfig": str(tmp_path / "absent")},
        "not a valid kubeconfig": {"kubeconfig": str(tmp_path / "broken")},
        "no-such-context": {"context": "no-such-context"},
        "Connection refused": {"host": f"https://127.0.0.1:{closed_port}", "api_key": "token-secret"},
        "403 Forbidden": {"kubeconfig": str(lab.kubeconfig_for("nobody"))},
        "401 Unauthorized": {"api_key": "token-secret"},
        "CERTIFICATE_VERIFY_FAILED": {"host": server, "api_key": "token-secret"},
        "characters that HTTP cannot carry": {"api_key": "token-secret\nsecond-line"},
    }


def test_each_cause_is_named(lab, faults):
    for cause, options in faults.items():
        for operation in (HEALTH_CHECK, REMEDIATE):
            result = call(operation, lab, **options)
            assert (result["status"], result["failed"], result["changed"]) == ("unknown", True, False)
            assert cause in result["report"]["error"]
            assert "-secret" not in json.dumps(result)
        assert cause in call(POOL_INFO, lab, **options)["msg"]


def test_never_fails_nothing(lab, faults):
    result = call(HEALTH_CHECK, lab, fail_on="never", **faults["403 Forbidden"])
    assert (result["status"], result.get("failed")) == ("unknown", None)


@pytest.mark.thorough
def test_a_wrong_path_through_the_playbook(tmp_path):
    run = playbook("unstick.mco.health_check", "-e", "mco_source=absent.tar.gz mco_report_dir=out", cwd=tmp_path)
    report = json.loads((tmp_path / "out" / "localhost.json").read_text())
    assert (run.returncode, report["status"]) == (2, "unknown")
    assert "absent.tar.gz" in report["error"]
    assert "UNKNOWN" in run.stdout and "Traceback" not in run.stdout
