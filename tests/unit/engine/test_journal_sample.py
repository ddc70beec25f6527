"""Every later release must open the committed journals whole. Add to the sample, and never edit it."""

import base64
import gzip
import json

import pytest

from plugins.module_utils._engine.journal_store import JournalStore
from plugins.module_utils._engine.run import perform
from plugins.module_utils._engine.undoing import record_of
from plugins.module_utils._planning.steps import Step
from tests.unit.engine.sample import ops_in, read_sample

SECRETS = {secret["metadata"]["name"]: secret for secret in read_sample()}
HEADS = [secret["journal"] for secret in SECRETS.values() if "unstick.mco/state" in secret["metadata"]["labels"]]


class SampleApi:
    def get(self, path):
        secret = SECRETS[path.rpartition("/")[2]]
        payload = base64.b64encode(gzip.compress(json.dumps(secret["journal"]).encode())).decode()
        return {"metadata": {**secret["metadata"], "resourceVersion": "1"}, "data": {"journal": payload}}


def assert_kept(stored, loaded):
    """A later release may add fields."""
    if isinstance(stored, dict) and "unstick.mco/parts" in stored:
        assert_kept(SECRETS[stored["unstick.mco/parts"][0]]["journal"], loaded)
    elif isinstance(stored, (dict, list)):
        assert len(loaded) >= len(stored)
        for key in stored if isinstance(stored, dict) else range(len(stored)):
            assert_kept(stored[key], loaded[key])
    else:
        assert stored == loaded


@pytest.mark.parametrize("stored", HEADS, ids=lambda stored: stored["id"])
def test_it_is_opened_whole_and_each_step_can_be_carried_out(stored):
    journal = JournalStore(SampleApi()).load(stored["id"])
    assert_kept(stored, journal.to_json())
    assert record_of(journal).deeds
    for repair in (repair for batch in journal.batches for repair in batch.repairs):
        for step in (*repair.steps, *repair.checks):
            assert step.describe() and perform.dispatch(type(step)) is not perform.dispatch(Step)


def test_the_sample_holds_every_kind_of_step():
    """tests/integration/proof/record_journals.py adds a new one."""
    shipped = {op for op, kind in Step._types.items() if kind.__module__.startswith("plugins.")}
    assert shipped - ops_in(list(SECRETS.values())) == set()
