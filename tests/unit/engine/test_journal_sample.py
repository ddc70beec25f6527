"""Every later release must open the committed journals whole. Add to the sample, and never edit it."""

import base64
import gzip
import json

import pytest

from plugins.module_utils._engine import writes
from plugins.module_utils._engine.journal_format import journal_json
from plugins.module_utils._engine.journal_store import JournalStore
from plugins.module_utils._engine.undoing import record_of
from plugins.module_utils._subjects.catalogue import performers
from tests.unit.engine.sample import ops_in, read_sample
from tests.unit.product import KIT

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
    journal = JournalStore(SampleApi(), KIT.step_types).load(stored["id"])
    assert_kept(stored, json.loads(json.dumps(journal_json(journal))))
    assert record_of(journal).recorded
    for repair in (repair for batch in journal.batches for repair in batch.repairs):
        for step in (*repair.steps, *repair.checks):
            assert step.describe() and set(type(step).__mro__) & {*writes.PERFORMERS, *performers()}


def test_the_sample_holds_every_kind_of_step():
    """tests/integration/proof/record_journals.py adds a new one."""
    shipped = set(KIT.step_types)
    assert shipped - ops_in(list(SECRETS.values())) == set()
