"""Gives the lab's users exactly the roles that the collection ships."""

from __future__ import annotations

import re
from pathlib import Path

import yaml

from .api import ApiError

# In a checkout this is a link to the collection's rbac folder.
FOLDER = Path(__file__).with_name("roles")
# Each is a file in that folder, a service account in the file, and a user of the lab. Each includes the one before.
TIERS = DIAGNOSE, REPAIR_API, REPAIR_NODES, REPAIR_WORKLOADS = (
    "diagnose",
    "repair-api",
    "repair-nodes",
    "repair-workloads",
)


def manifests(tier):
    return list(yaml.load_all((FOLDER / f"{tier}.yml").read_text(), yaml.CSafeLoader))


def documented_tiers():
    """Each module's tier, from the table in the folder's README."""
    rows = re.findall(r"^\| `([\w-]+)` \|(.*?)\|", (FOLDER / "README.md").read_text(), re.MULTILINE)
    return {module: tier for tier, modules in rows for module in re.findall(r"`(\w+)`", modules)}


def grant(api):
    """A binding to a service account also binds the lab's user of the same name."""
    for manifest in (manifest for tier in TIERS for manifest in manifests(tier)):
        if "subjects" in manifest:
            manifest["subjects"] += [{"kind": "User", "name": account["name"]} for account in manifest["subjects"]]
        try:
            api.create(manifest)
        except ApiError as error:
            if error.status != 409:
                raise
