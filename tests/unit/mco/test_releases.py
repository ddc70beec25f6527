"""releases.py is the one file that knows release numbers, and each of its behaviours is distinct and in use."""

import ast
import re

import pytest

from plugins.module_utils._mco.releases import (
    Behaviour,
    Release,
    Span,
    is_beyond_tables,
    is_older_version,
    parse_release,
    running_release,
)
from tests.shared_data import ROOT

OTHER_FILES = {
    str(path.relative_to(ROOT)): path.read_text()
    for path in (ROOT / "plugins").rglob("*.py")
    if path != ROOT / "plugins/module_utils/_mco/releases.py"
}
RELEASE_PARTS = {"major", "minor", "since", "until", "backports"}
ONLY_FOR_RELEASES = {"Release", "Span", "parse_release"}
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


def is_release_number(node):
    """As in (4, 14), (4, minor), f(4, 14) or "4.14"."""
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and bool(re.fullmatch(r"v?[45]\.\d+(\.\d*)?", node.value))
    items = node.elts if isinstance(node, ast.Tuple) else node.args if isinstance(node, ast.Call) else []
    is_builtin = isinstance(node, ast.Call) and name_of(node.func) in ("min", "max", "range")
    return len(items) in (2, 3) and getattr(items[0], "value", None) in (4, 5) and not is_builtin


def handles_release_numbers(node):
    if isinstance(node, ast.Compare):
        names = {name_of(side) for side in (node.left, *node.comparators)}
        if "release" in names and all(isinstance(item, ORDERINGS) for item in node.ops):
            return True
        on_snapshot = isinstance(node.left, ast.Attribute) and node.left.attr == "release"
        return on_snapshot and not isinstance(node.ops[0], (ast.Is, ast.IsNot))
    if isinstance(node, ast.Subscript):
        return name_of(node.value) == "release"
    if isinstance(node, ast.Attribute):
        return node.attr in RELEASE_PARTS and name_of(node.value) in ("release", "span", "value")
    return is_release_number(node) or (isinstance(node, ast.Call) and name_of(node.func) in ONLY_FOR_RELEASES)


def offending_lines(source):
    return sorted({node.lineno for node in ast.walk(ast.parse(source)) if handles_release_numbers(node)})


def test_no_other_file_compares_release_numbers():
    assert [f"{path}:{line}" for path, source in OTHER_FILES.items() for line in offending_lines(source)] == []


@pytest.mark.parametrize(
    "source",
    [
        "snapshot.since(4, 14)",
        "first = (4, 7 if suffix else 10)",
        "snapshot.release == other",
        "release >= first",
        "snapshot.release.minor > 13",
        "release[1] > 13",
        "parse_release(version)",
        'snapshot.version.startswith("4.14")',
    ],
)
def test_each_way_to_compare_releases_is_noticed(source):
    assert offending_lines(source) == [1]


def test_no_behaviour_is_an_alias_of_another():
    assert list(Behaviour.__members__) == [behaviour.name for behaviour in Behaviour]


def test_every_behaviour_is_asked_about():
    asked = {name for source in OTHER_FILES.values() for name in re.findall(r"\bBehaviour\.(\w+)", source)}
    assert asked == set(Behaviour.__members__)


def test_every_behaviour_has_a_bound_and_says_where_it_is_seen():
    assert [item for item in Behaviour if not (item.value.seen and (item.value.since or item.value.until))] == []


BACKPORTED = Span((4, 10, 3), until=(4, 14, 2), backports=((4, 8, 50),))


@pytest.mark.parametrize(
    ("version", "covered"),
    [
        ("4.8.49", False),
        ("4.8.50", True),
        ("4.8", True),
        ("4.9.60", False),
        ("4.10.2", False),
        ("4.10.3", True),
        ("4.10", True),
        ("4.10.0-rc.1", False),
        ("4.10.0-0.nightly-2023-01-01-000000", True),
        ("4.10.0-okd-scos.3", True),
        ("4.11.0", True),
        ("4.14.1", True),
        ("4.14.2", False),
        ("4.14", False),
        ("5.0.0", False),
    ],
)
def test_a_span_tells_z_streams_apart_and_takes_an_unknown_one_for_the_tip(version, covered):
    assert BACKPORTED.covers(parse_release(version)) is covered


def test_a_bound_without_a_z_stream_holds_for_the_whole_branch():
    span = Span((4, 12), until=(4, 14))
    versions = ("4.11.59", "4.11", "4.12.0", "4.13", "4.14.0")
    assert [version for version in versions if span.covers(parse_release(version))] == ["4.12.0", "4.13"]


def test_an_unknown_release_counts_as_the_newest():
    assert Span((4, 22)).covers(None)
    assert not Span(until=(4, 22)).covers(None)


def test_no_z_stream_of_the_newest_known_release_is_beyond_the_tables():
    releases = (None, Release(5, 0, 7), Release(4, 23), Release(5, 1, 0), Release(6, 0, 0))
    assert [is_beyond_tables(release) for release in releases] == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("versions", "kubelets", "expected"),
    [
        (["", "0.0.1-snapshot", "4.16.7", "4.17.1"], ["v1.31.2"], Release(4, 16, 7)),
        ([""], ["v1.27.8+4fab27b", "v1.29.3", ""], Release(4, 16)),
        ([], ["v1.14.6"], None),
    ],
)
def test_running_release(versions, kubelets, expected):
    assert running_release(versions, kubelets) == expected


@pytest.mark.parametrize(
    ("version", "other", "older"),
    [
        ("4.9.30", "4.10.1", True),
        ("4.14.10", "4.14.9", False),
        ("4.14.9", "4.14.9", False),
        ("", "4.14.9", None),
        ("4.20.0-okd-scos.3", "4.20.0-okd-scos.13", None),
        ("4.20.0-rc.1", "4.20.0-rc.4", None),
    ],
)
def test_is_older_version(version, other, older):
    assert is_older_version(version, other) is older
