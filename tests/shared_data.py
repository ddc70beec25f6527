"""Where the optional recordings and public dumps are. They are never copied into the project."""

import gzip
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared" / "data"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the recordings and dumps in ../shared are absent")


def public_dumps():
    """Their folders, without the licence that lies beside them."""
    return sorted(filter(Path.is_dir, SHARED.glob("dumps/*")))


def recording(name, part="objects"):
    """The objects of one recorded state: `part` is objects, paused or after."""
    return json.loads(gzip.decompress((SHARED / "recorded" / name / f"{part}.json.gz").read_bytes()))["items"]
