"""Journals that real runs wrote in the lab: one Secret a line, with its payload unpacked."""

import json
import re
from pathlib import Path

SAMPLE = Path(__file__).with_name("journals-format-1.jsonl")


def read_sample():
    return [json.loads(line) for line in SAMPLE.read_text().splitlines()]


def ops_in(secrets):
    return set(re.findall(r'"op": "(\w+)"', json.dumps(secrets)))
