"""The layout's promises: imports run one way, rules and planners do no I/O, and subjects are listed, not registered."""

import ast
import importlib
import re
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import pytest

from plugins.module_utils._engine import writes
from plugins.module_utils._planning.steps import Step
from plugins.module_utils._subjects import catalogue
from tests.shared_data import ROOT

UTILS = "plugins.module_utils."
# Each may import those before it.
LAYERS = "_base _kube _mco _diagnosis _planning _sources _hosts _engine _subjects _reports _operations".split()  # noqa: SIM905
PURE_KUBE = ("_kube.kinds", "_kube.objects", "_kube.selectors")
# All that pure code may take from outside the collection. It has no use for a file, a socket or the clock.
PURE_IMPORTS = {
    *("__future__", "base64", "binascii", "collections", "copy", "dataclasses", "datetime", "difflib", "enum"),
    *("fractions", "functools", "gzip", "hashlib", "io", "itertools", "json", "math", "posixpath", "re", "shlex"),
    *(
        "sys",
        "tomli",
        "tomllib",
        "typing",
        "urllib.parse",
        "yaml",
        "zlib",
        "contextlib",
        "fnmatch",
        "importlib",
        "string",
        "traceback",
    ),
}
IMPURE_CALLS = {"open", "print", "input", "now", "utcnow", "today"}
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_text())
    for path in (ROOT / "plugins").rglob("*.py")
    if path.name != "__init__.py"
}


@cache
def imports_of(module):
    """Those inside functions too."""
    found = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = (
                ".".join([*module.split(".")[: -node.level], *filter(None, [node.module])])
                if node.level
                else node.module
            )
            found.update(f"{base}.{alias.name}" if f"{base}.{alias.name}" in TREES else base for alias in node.names)
    return found


def layer_of(module):
    return module.split(".")[2] if module.startswith(UTILS) else None


def is_pure(module):
    name = module.removeprefix(UTILS)
    if layer_of(module) == "_subjects":
        return not {"performers", "subject", "catalogue"} & set(name.split("."))
    return layer_of(module) in ("_base", "_mco", "_diagnosis", "_planning") or name in PURE_KUBE


def test_imports_run_only_down_the_layers():
    upward = [
        (module, other)
        for module in filter(layer_of, TREES)
        for other in imports_of(module) & TREES.keys()
        if not layer_of(other) or LAYERS.index(layer_of(other)) > LAYERS.index(layer_of(module))
    ]
    assert upward == []


def test_no_import_runs_in_a_circle():
    graph = TopologicalSorter({module: imports_of(module) & TREES.keys() for module in TREES})
    assert set(graph.static_order()) == TREES.keys()


def test_rules_and_planners_do_no_io():
    pure = list(filter(is_pure, TREES))
    assert f"{UTILS}_subjects.registries.repairs" in pure
    impure = [
        (module, other)
        for module in pure
        for other in imports_of(module)
        if not (is_pure(other) if other in TREES else {other, other.partition(".")[0]} & PURE_IMPORTS)
    ]
    calls = [
        (module, name)
        for module in pure
        for node in ast.walk(TREES[module])
        if isinstance(node, ast.Call)
        and (name := getattr(node.func, "id", None) or getattr(node.func, "attr", None)) in IMPURE_CALLS
    ]
    assert (impure, calls) == ([], [])


def test_only_the_edge_imports_ansible():
    users = [name for name in filter(layer_of, TREES) if any(item.startswith("ansible") for item in imports_of(name))]
    assert users == [f"{UTILS}_operations.module_edge"]


@pytest.mark.parametrize("layer", ["_diagnosis", "_planning", "_engine"])
def test_general_code_names_no_rule_of_a_subject(layer):
    texts = {
        node.value
        for module, tree in TREES.items()
        if layer_of(module) == layer
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    assert texts & catalogue.RULE_IDS <= {"run_unfinished", "run_in_progress"}


def test_the_catalogue_lists_every_subject_and_step():
    subjects = [
        importlib.import_module(name) for name in TREES if re.fullmatch(rf"{UTILS}_subjects\.\w+\.subject", name)
    ]
    assert sorted(map(id, catalogue.SUBJECTS)) == sorted(id(module.SUBJECT) for module in subjects)
    steps = {
        kind
        for name in TREES
        if layer_of(name) in ("_planning", "_subjects")
        for kind in vars(importlib.import_module(name)).values()
        if isinstance(kind, type) and issubclass(kind, Step) and "op" in vars(kind)
    }
    assert steps == set(catalogue.repair_kit().step_types.values())
    performed = {*writes.PERFORMERS, *catalogue.performers()}
    assert [kind for kind in steps if performed.isdisjoint(kind.__mro__)] == []


def test_every_package_that_is_imported_is_declared():
    declared = set(re.findall(r"^[\w-]+", (ROOT / "requirements.txt").read_text().lower(), re.MULTILINE))
    imported = {name.partition(".")[0] for module in TREES for name in imports_of(module)}
    # Jinja2 and MarkupSafe come with Ansible, and only code on the control node uses them.
    outside = imported - sys.stdlib_module_names - {"plugins", "ansible", "jinja2", "markupsafe"}
    providers = packages_distributions()
    assert [name for name in outside if declared.isdisjoint(map(str.lower, providers.get(name, [name])))] == []
