"""The journal as a stored format: what earlier releases wrote, how much fits, and how long it is kept."""

import base64
import gzip
import json
import random

import pytest

from plugins.module_utils._engine.journal import Batch, Journal, RepairRecord, StepEntry, StepState
from plugins.module_utils._engine.journal_store import KEPT_RUNS, JournalStore
from plugins.module_utils._kube.api import Api
from plugins.module_utils._kube.objects import Ref
from plugins.module_utils._operations.repairing import REMEDIATE
from plugins.module_utils._operations.undoing import UNDO
from plugins.module_utils._planning.repair import Repair, Stage
from plugins.module_utils._planning.steps import Delete
from plugins.module_utils._sources.runs import RunState
from tests.integration.calls import call
from tests.integration.nodes.operate import drift, succeeds
from tests.integration.proof.cases import BROKEN_SOURCES, journals, sources
from tests.unit.product import KIT
from unstick_mco_lab.kinds import MCO_NAMESPACE
from unstick_mco_lab.nodes.disk import REGISTRIES

MIB = 1024 * 1024


@pytest.fixture
def store(quick):
    with Api({"kubeconfig": str(quick.kubeconfig)}) as api:
        yield JournalStore(api, KIT.step_types)


def noise(size, seed=1):
    """Text that holds this many bytes which do not compress."""
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()


def journal_of(run_id, entries, state=RunState.CLOSED):
    repair = Repair("role", "key", Stage.CONFIG, "summary", steps=tuple(entry.step for entry in entries))
    return Journal(run_id, "", state=state, batches=[Batch([RepairRecord(repair, entries)], state=RunState.CLOSED)])


def deletion(spec, **notes):
    return StepEntry(Delete(Ref("MachineConfig", "large"), "uid", {"config": spec}), StepState.BEGUN, notes)


@pytest.mark.thorough
def test_large_steps_large_backups_and_many_small_ones_all_fit(quick, store):
    many = [deletion(noise(5000, seed)) for seed in range(300)]
    journal = journal_of("20200101-000000-abcdef", [deletion(noise(MIB), backup=noise(3 * MIB)), *many])
    store.save(journal)
    quick.mark()
    store.save(journal)
    assert len(quick.writes()) == 1
    assert store.load(journal.id) == journal
    store.delete(journal.id)
    assert quick.api.list("Secret", MCO_NAMESPACE, "unstick.mco/run") == []


@pytest.mark.thorough
def test_a_drifted_file_of_the_largest_size_is_backed_up_and_put_back(lab):
    lab.load("healthy", "4.20", {"master": 1, "worker": 2})
    text = "#" + noise(12 * MIB - 3)
    machine = drift(lab, "worker-0", REGISTRIES, text)
    run_id = succeeds("recover_nodes", lab)["run_id"]
    assert lab.problems() == {}
    succeeds("undo", lab, run_id=run_id, undo_unsafe=True, fail_on="never")
    assert machine.disk.read(REGISTRIES) == text.encode()


def test_only_the_newest_finished_runs_are_kept(quick, store):
    old = [f"20200101-0000{number:02}-abcdef" for number in range(KEPT_RUNS + 1)]
    for run_id in old:
        store.save(journal_of(run_id, [deletion(noise(9000))]))
    run_id = call(REMEDIATE, quick)["run_id"]
    assert journals(quick) == [*old[2:], run_id]
    assert quick.api.list("Secret", MCO_NAMESPACE, f"unstick.mco/run={old[0]}") == []


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (gzip.compress(json.dumps({"format_version": 2, "id": "later"}).encode()), "upgrade unstick.mco"),
        (gzip.compress(b"[]"), "docs/journal.md"),
        (b"not gzip", "docs/journal.md"),
    ],
    ids=["newer", "no journal", "damaged"],
)
def test_an_unfinished_run_that_cannot_be_read_stops_repairs(quick, store, stored, words):
    store.save(journal_of("20200101-000000-abcdef", [], RunState.OPEN))
    data = {"data": {"journal": base64.b64encode(stored).decode()}}
    quick.api.patch("Secret", "unstick-mco-20200101-000000-abcdef", data, MCO_NAMESPACE)
    assert words in call(REMEDIATE, quick)["msg"]
    assert sources(quick) == BROKEN_SOURCES
    assert [run["state"] for run in call(UNDO, quick)["runs"]] == ["unreadable"]

    # The way out that docs/journal.md gives.
    closed = {"metadata": {"labels": {"unstick.mco/state": RunState.CLOSED}}}
    quick.api.patch("Secret", "unstick-mco-20200101-000000-abcdef", closed, MCO_NAMESPACE)
    assert call(REMEDIATE, quick)["status"] == "healthy"
