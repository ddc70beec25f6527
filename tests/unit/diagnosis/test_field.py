"""Cluster states built after public reports. The expectations are model-labelled."""

import json

import pytest

from plugins.module_utils._base.options import Options
from plugins.module_utils._sources.dumps.dump import read_dump
from tests.shared_data import SHARED, needs_shared
from tests.unit.product import diagnose

FIELD = SHARED / "field"
EXPECTED = json.loads((FIELD / "expected.json").read_text()) if FIELD.is_dir() else {}


@needs_shared
@pytest.mark.parametrize("name", EXPECTED)
def test_one_cause_is_named_with_its_next_step(name):
    diagnosis = diagnose(read_dump(FIELD / f"{name}.json.gz"), Options())
    (cause,) = [finding for finding in diagnosis.findings if finding.severity != "info" and not finding.caused_by]
    assert EXPECTED[name]["object"] in [
        cause.key,
        *(ref.name for ref in cause.objects if ref.kind == cause.objects[0].kind),
    ]
    said = f"{cause.summary} {cause.advice}".lower()
    assert [word for word in EXPECTED[name]["must_mention"] if word not in said] == []
