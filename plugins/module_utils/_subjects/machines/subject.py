"""What other controllers do to the machines: health checks, and the node pools of hosted clusters."""

from __future__ import annotations

from ..subject import Subject
from . import health_check_rules, hosted_rules

SUBJECT = Subject((*health_check_rules.RULES, *hosted_rules.RULES))
