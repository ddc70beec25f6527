import itertools
from fractions import Fraction

import pytest
from kubernetes.utils import parse_quantity

from plugins.module_utils._mco.generators.settings import duration_seconds, quantity, same_value

NUMBERS = ("0", "8", "+8", "-8", ".5", "5.", "1.25", "007")
SUFFIXES = ("", *"numkMGTPE", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "e6", "E6", "e-3", "e+2")


def test_quantities_agree_with_the_kubernetes_client():
    for text in map("".join, itertools.product(NUMBERS, SUFFIXES)):
        assert quantity(text) == Fraction(parse_quantity(text)), text


@pytest.mark.parametrize("text", ["", "Gi", "1K", "1ki", "1GB", "1 Gi", "1e", "1e3Gi", "1.2.3", "--1", "NaN", None])
def test_what_go_refuses_is_no_quantity(text):
    assert quantity(text) is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("0", 0),
        ("-0", 0),
        ("+1h30m", 5400),
        ("-.5s", "-0.5"),
        ("1.m", 60),
        ("1500\u00b5s", "0.0015"),
        ("1.9ns", "1e-9"),
    ],
)
def test_durations(text, seconds):
    assert duration_seconds(text) == Fraction(seconds)


@pytest.mark.parametrize("text", ["", "5", "1d", "s", ".s", "1h-1m", "1 s", "3000000h", 5, None])
def test_what_go_refuses_is_no_duration(text):
    assert duration_seconds(text) is None


def test_two_spellings_are_one_value():
    assert same_value(("containerRuntimeConfig", "logSizeMax"), "50e6", "50M")
    assert same_value(("kubeletConfig", "syncFrequency"), "500000us", ".5s")
