"""The images that the MCO builds, pins and boots machines from, and the secret that pulls them."""

from __future__ import annotations

from ..subject import Subject
from . import build_rules, input_rules

SUBJECT = Subject((*build_rules.RULES, *input_rules.RULES))
