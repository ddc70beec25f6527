"""Every recording of the real controller, and every public dump, against its expected diagnosis."""

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.shared_data import SHARED, needs_shared, public_dumps
from tests.unit.diagnosis.expected import DUMPS, RECORDINGS
from tests.unit.product import diagnose

pytestmark = needs_shared


def check(diagnosis, expected):
    told = [(finding.id, finding.severity, finding.summary) for finding in diagnosis.findings]
    alarms = {finding.rule for finding in diagnosis.findings if finding.severity != "info"}
    assert bool(diagnosis.error) == (expected.statuses == ("unknown",)), diagnosis.error
    assert alarms <= {*expected.culprits, *expected.may}, told
    for rule, culprit in expected.culprits.items():
        assert culprit in [ref.name for finding in diagnosis.of(rule) for ref in finding.objects], (rule, told)
    assert diagnosis.status in expected.statuses, told
    seen = set()
    for finding in diagnosis.findings:
        assert finding.id not in seen
        assert seen.issuperset(finding.caused_by)
        seen.add(finding.id)


def recorded(name, part="objects"):
    return read_dump(str(SHARED / "recorded" / name / f"{part}.json.gz"))


def test_the_table_leaves_nothing_out():
    files = (SHARED / "recorded").glob("*/*.json.gz")
    assert {(path.parent.name, path.name.split(".")[0]) for path in files} <= set(RECORDINGS)
    assert {path.name for path in public_dumps()} == set(DUMPS)


@pytest.mark.parametrize(
    ("name", "part"), [key for key in RECORDINGS if (SHARED / "recorded" / key[0] / f"{key[1]}.json.gz").exists()]
)
def test_recording(name, part):
    check(diagnose(recorded(name, part), Options()), RECORDINGS[name, part])


@pytest.mark.parametrize("name", DUMPS)
def test_dump(name):
    check(diagnose(read_dump(str(SHARED / "dumps" / name)), Options()), DUMPS[name])


def test_the_recorded_drain_is_a_fault_once_patience_runs_out():
    diagnosis = diagnose(recorded("4.20-drain-blocked"), Options(stuck_after=0))
    assert [finding.names("Node") for finding in diagnosis.of("node_drain_blocked")] == [["worker-0"]]


@pytest.mark.parametrize(
    ("name", "symptom", "cause"),
    [
        ("4.6-image-allowed-and-blocked-upgraded", "generated_config_stale", "registry_sources_conflict"),
        ("4.20-image-allowed-and-blocked-upgraded", "generated_config_stale", "registry_sources_conflict"),
        ("4.6-selector-overwritten-upgraded", "generated_config_stale", "generated_config_orphaned"),
        ("4.20-orphan-no-owner-upgraded", "generated_config_stale", "generated_config_orphaned"),
        ("4.6-insecure-empty", "node_down_in_update", "registry_entry_invalid"),
        ("4.6-insecure-empty", "pool_blocked", "node_down_in_update"),
        ("4.20-cordoned-node-blocks-rollout", "pool_blocked", "node_left_cordoned"),
        ("4.20-node-config-deleted", "pool_blocked", "rendered_config_missing"),
    ],
)
def test_recorded_symptoms_point_at_their_cause(name, symptom, cause):
    diagnosis = diagnose(recorded(name), Options())
    assert {found.partition(":")[0] for finding in diagnosis.of(symptom) for found in finding.caused_by} == {cause}
