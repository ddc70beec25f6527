"""Validates reports against the published schemas, more strictly than users do: a key that they lack is an error."""

import json

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from tests.shared_data import ROOT


def _closed(part):
    return {**part, "additionalProperties": False} if "properties" in part else part


SCHEMAS = {
    name: json.loads((ROOT / "docs" / f"{name}.schema.json").read_text(), object_hook=_closed)
    for name in ("report", "fleet")
}
_REGISTRY = Registry().with_resource("report.schema.json", Resource.from_contents(SCHEMAS["report"]))


def valid(document, schema="report"):
    """The document, as a reader of its file would get it."""
    document = json.loads(json.dumps(document))
    Draft202012Validator(SCHEMAS[schema], registry=_REGISTRY).validate(document)
    return document
