"""The TypedDicts and the published schemas describe the same documents, and Ansible gets no enums."""

from enum import Enum
from typing import get_args, get_origin, get_type_hints, is_typeddict

import pytest

from plugins.module_utils._reports.report import unknown_report
from plugins.plugin_utils._reports.artifacts import without_templates
from plugins.plugin_utils._reports.fleet import fleet_report, summary_of
from plugins.plugin_utils._reports.fleet_types import FleetReport, RepairOutcome, Summary
from tests.schemas import SCHEMAS
from tests.unit.builders import NOW
from tests.unit.plugin_utils.reports.reports import mixed_fleet, stuck


def compare(kind, part, schema):
    """Asserts that a type and a part of a schema agree, and yields the name of each definition that was reached."""
    reference = part.get("$ref", "")
    if reference == "report.schema.json":
        schema = SCHEMAS["report"]
        yield from compare(kind, {**schema, "required": schema["required"] + part["required"]}, schema)
    elif reference:
        name = reference.rpartition("/")[2]
        yield name
        yield from compare(kind, schema["$defs"][name], schema)
    elif is_typeddict(kind):
        hints = get_type_hints(kind)
        assert (set(hints), kind.__required_keys__) == (set(part["properties"]), set(part["required"])), kind
        for key, hint in hints.items():
            yield from compare(hint, part["properties"][key], schema)
    elif get_origin(kind) is list and "items" in part:
        yield from compare(get_args(kind)[0], part["items"], schema)
    elif isinstance(kind, type) and issubclass(kind, Enum):
        # A cause is never only worth knowing.
        unused = {"info"} if part is SCHEMAS["fleet"]["$defs"]["cause"]["properties"]["severity"] else set()
        assert {member.value for member in kind} - unused == set(part["enum"]), kind


def test_the_types_have_the_schemas_keys_and_enums():
    reached = set(compare(FleetReport, SCHEMAS["fleet"], SCHEMAS["fleet"]))
    assert reached == {name for schema in SCHEMAS.values() for name in schema["$defs"]}


def test_a_key_that_the_schema_lacks_is_noticed():
    class Wider(Summary, total=False):
        unheard_of: int

    with pytest.raises(AssertionError):
        set(compare(Wider, SCHEMAS["fleet"]["properties"]["clusters"]["items"], SCHEMAS["fleet"]))


def types_in(value):
    items = [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ()
    return {type(value)}.union(*map(types_in, items))


def test_what_reaches_ansible_unscrubbed_holds_no_enum():
    results = [
        unknown_report("dead", "its bastion is down", live=True),
        without_templates(summary_of(stuck("prod"), "prod", RepairOutcome.FAILED)),
        *([fleet["status"], fleet["counts"]] for fleet in (mixed_fleet(), fleet_report([], NOW))),
    ]
    assert types_in(results) <= {dict, list, str, int, bool, type(None)}
