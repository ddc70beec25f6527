"""The table of cases, on the stand-ins of each flavour or on the real parts that the MCO_LAB_* variables name."""

import json
import time
import traceback

import pytest

from tests.integration.proof.killing import Killer
from tests.integration.suite.judging import run_case
from tests.integration.suite.table import CASES
from tests.shared_data import ROOT
from unstick_mco_lab.real import Upstream

UPSTREAM = Upstream.from_environment()
RESULTS = ROOT / ".build" / "suite"
SAMPLE = {("4.20", "incident_a"), ("4.6", "missing_and_runtime")}
# The real programs say themselves which release they are.
RELEASES = ["real"] if UPSTREAM else ["4.6", "4.20"]


@pytest.mark.parametrize(
    ("release", "name"),
    [
        pytest.param(release, name, marks=() if UPSTREAM or (release, name) in SAMPLE else pytest.mark.thorough)
        for release in RELEASES
        for name in CASES
    ],
)
def test_case(lab, proxy, release, name):
    release, case, started = lab.controller.minor if UPSTREAM else release, CASES[name], time.monotonic()
    runs = []

    def record(outcome, **more):
        real = [part for part in ("controller", "daemon") if getattr(UPSTREAM, part, None)]
        result = {"release": release, "real": real, "case": name, "outcome": outcome, "runs": runs, **more}
        with (RESULTS / "results.jsonl").open("a") as results:
            print(json.dumps({**result, "seconds": round(time.monotonic() - started)}), file=results)

    RESULTS.mkdir(parents=True, exist_ok=True)
    for fact in case.needs:
        if not fact.holds_on(release):
            record("skipped", why=fact.otherwise)
            pytest.skip(fact.otherwise)
    try:
        run_case(lab, release, case, Killer(lab, proxy), runs)
    except Exception:
        record("failed")
        (RESULTS / f"{release}-{name}.log").write_text(f"{traceback.format_exc()}\n{state_of(lab)}")
        raise
    record("passed")


def state_of(lab):
    """The next case wipes the cluster and its logs, and a real run goes on for long."""
    parts = [f"--- the controller\n{lab.controller.log()}"]
    for machine in lab.machines:
        log = "".join(machine.daemon.lines) if machine.daemon else "No daemon runs."
        parts.append(f"--- {machine.name}\n{machine.node['metadata']['annotations']}\n{machine.node['spec']}\n{log}")
    return "\n".join(parts)
