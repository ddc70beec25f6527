"""Kubernetes label selectors."""

from __future__ import annotations

from collections.abc import Mapping

from .objects import dig_list, dig_map, dig_text


def is_empty(selector: object) -> bool:
    return not dig_map(selector, "matchLabels") and not dig_list(selector, "matchExpressions")


def selects(selector: object, labels: Mapping[str, str]) -> bool:
    """Whether the labels match. As everywhere in the MCO, an empty or invalid selector matches nothing."""
    if is_empty(selector):
        return False
    for key, wanted in dig_map(selector, "matchLabels").items():
        if key not in labels or (labels[key] or "") != (wanted or ""):
            return False
    return all(_matches_expression(expression, labels) for expression in dig_list(selector, "matchExpressions"))


def _matches_expression(expression: object, labels: Mapping[str, str]) -> bool:
    key, operator = dig_text(expression, "key"), dig_text(expression, "operator")
    values = dig_list(expression, "values")
    if operator in ("In", "NotIn") and values:
        return (key in labels and labels[key] in values) == (operator == "In")
    if operator in ("Exists", "DoesNotExist") and not values:
        return (key in labels) == (operator == "Exists")
    return False
