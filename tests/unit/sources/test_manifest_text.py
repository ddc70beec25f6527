"""Manifests are read as oc reads them. The thorough tests check each expected value against the real oc."""

import json
import subprocess

import pytest
import yaml

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._sources.manifest_files import read_manifests
from unstick_mco_lab import tools

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: a\n"
OTHER = HEAD.replace("name: a", "name: b")
JSON = json.dumps(yaml.safe_load(HEAD))

VALUES = {
    "[0644, 0o644, 0O644, 0x1A4, 0b11, -0o7, 420.0, 4.2e2, '0644']": [420, 420, 420, 420, 3, -7, 420, 420, "0644"],
    "[08, 1_000, _1, +1, 1e3, 1., .5, 123e456, 10:20, 4.16.3]": [
        8,
        1000,
        "_1",
        1,
        1000,
        1,
        0.5,
        "123e456",
        "10:20",
        "4.16.3",
    ],
    "[y, N, yes, Off, True, yEs, 'y']": [True, False, True, False, True, "yEs", "y"],
    "[~, Null, nULL, =, <<]": [None, None, "nULL", "=", "<<"],
    "[2026-01-05, 2026-01-05T03:12:00Z]": ["2026-01-05", "2026-01-05T03:12:00Z"],
    "[!!str 5, !!int '5', !!float 5, !!binary aGk=, !other 5]": ["5", 5, 5, "hi", "5"],
    "{1: a, yes: b, n: c, 0x10: d}": {"1": "a", "true": "b", "false": "c", "16": "d"},
    "[&a 1, &a 2, *a]": [1, 2, 2],
    "{a: {x: 1}, a: {z: 2}}": {"a": {"z": 2}},
    "[&a {x: 1}, {x: 2, <<: *a}, {<<: *a, x: 2}, {<<: [*a, {x: 5, z: 5}]}]": [
        {"x": 1},
        {"x": 1},
        {"x": 2},
        {"x": 1, "z": 5},
    ],
    "|\n  $ oc get nodes\n  ```": "$ oc get nodes\n```\n",
}
NAMES = {
    "documents": (f"---\n# none\n---\n{HEAD}--- # next\n{OTHER}...\n---\n", "ab"),
    "windows": (f"\ufeff{HEAD}---\n{OTHER}".replace("\n", "\r\n"), "ab"),
    "joined files": (f"{HEAD}---\n\ufeff{OTHER}", "ab"),
    "json stream": (JSON + JSON, "aa"),
    "json and yaml": (f"{JSON}\n---\n{OTHER}", "ab"),
    "flow": ("{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}}", "a"),
    "list": (f"apiVersion: v1\nkind: List\nitems: [{JSON}]", "a"),
    "items of any kind": (f"apiVersion: v1\nkind: Bundle\nitems: [{JSON}]", "a"),
    "typed list": ("apiVersion: example.com/v1\nkind: ThingList\nitems: [{metadata: {name: a}}]", "a"),
    "repeated kind": (HEAD + "kind: Thing\n", "a"),
}
REFUSED = {
    "fence": (f"```yaml\n{HEAD}```\n", "line 1 .remove the Markdown fence"),
    "prompt": (f"$ cat a.yaml\n{HEAD}", "not valid YAML at line 2"),
    "prompt below": (f"{HEAD}---\n{OTHER}$ oc apply -f -\n", "not valid YAML at line 1[01]"),
    "title": (f"Here is the file\n{HEAD}", "not valid YAML at line 2"),
    "text after dashes": (f"{HEAD}--- {JSON}\n", "line 5: only a comment"),
    "directive": (f"%YAML 1.1\n---\n{HEAD}", "not valid YAML"),
    "text after json": (JSON + " x", "not valid YAML"),
    "infinity": (HEAD + "spec: .inf", "JSON cannot express"),
    "wrong tag": (HEAD + "spec: !!int x", "line 5: a value is not of the type"),
    "null key": (HEAD + "spec: {~: a}", "a key is null"),
    "anchor of another document": (f"{HEAD}spec: &a 1\n---\n{OTHER}spec: *a\n", "line 11: an alias has no anchor"),
    "list in a list": (
        f"apiVersion: v1\nkind: List\nitems: [{{apiVersion: v1, kind: List, items: [{JSON}]}}]",
        "single objects",
    ),
}
# oc applies the one object that is named here, and says nothing of the other.
HALF_APPLIED = {
    "no separator": (HEAD + OTHER, "line 6: a second object has no `---`", "b"),
    "dots": (f"{HEAD}...\n{OTHER}", "not valid YAML|only the first", "a"),
}


@pytest.fixture
def save(tmp_path):
    def saved(text, encoding="utf-8"):
        (tmp_path / "m.yaml").write_bytes(text.encode(encoding))
        return str(tmp_path / "m.yaml")

    return saved


@pytest.fixture(params=["file", "option", "item"])
def read(request, save):
    give = {"file": save, "option": str, "item": lambda text: [text]}[request.param]
    return lambda text: read_manifests(give(text), "mco_manifests")


@pytest.mark.parametrize("text", VALUES)
def test_one_dialect_for_files_and_text(read, text):
    (found,) = read(f"{HEAD}spec: {text}")
    assert json.dumps(found.raw["spec"], sort_keys=True) == json.dumps(VALUES[text], sort_keys=True)


@pytest.mark.parametrize(("text", "names"), NAMES.values(), ids=NAMES)
def test_the_objects_of_a_text(read, text, names):
    assert [(item.ref.kind, item.ref.name) for item in read(text)] == [("Thing", name) for name in names]


@pytest.mark.parametrize("case", REFUSED | HALF_APPLIED)
def test_what_oc_would_not_apply_whole_is_refused(read, case):
    text, cause, *_ = (REFUSED | HALF_APPLIED)[case]
    with pytest.raises(InputError, match=cause):
        read(text)


def test_no_break_spaces_do_not_indent(read):
    text = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n\xa0 name: a\n"
    with pytest.raises(InputError, match="name is missing"):
        read(text)


def test_a_deletion_in_the_first_line(read):
    text = "$patch: delete\napiVersion: machineconfiguration.openshift.io/v1\nkind: KubeletConfig\nmetadata: {name: a}"
    assert [item.delete for item in read(text)] == [True]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [HEAD, JSON])
def test_byte_order_marks(save, text, encoding):
    assert [item.raw for item in read_manifests(save(text, encoding), "m")] == [json.loads(JSON)]


def test_only_the_option_may_be_a_bare_list(save):
    path = save(OTHER)
    for text in (f'["{path}", {JSON}]', f"- {path}\n- {JSON}", f"[{path}, {JSON}]"):
        assert [item.ref.name for item in read_manifests(text, "m")] == ["b", "a"]
    assert [item.ref.name for item in read_manifests("- MachineConfig/a", "m", delete=True)] == ["a"]
    with pytest.raises(InputError, match="bare list"):
        read_manifests(save(f"[{JSON}]"), "m")


@pytest.mark.parametrize("text", ["---\n", "# to do: all\n", "{}"])
def test_text_without_a_manifest_is_no_empty_change(text):
    with pytest.raises(InputError, match="manifest"):
        read_manifests(text, "m")


def read_by_oc(path):
    """The objects that oc reads, without a server. None if it refuses the file."""
    command = [tools.tool("oc"), "label", "--local", "-f", path, "a=b", "-o", "jsonpath={@}{'\\n'}"]
    done = subprocess.run(command, capture_output=True, text=True, env={"KUBECONFIG": "/dev/null"}, check=False)
    return None if done.returncode else [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.thorough
def test_the_real_oc_agrees(save):
    for text, value in VALUES.items():
        assert read_by_oc(save(f"{HEAD}spec: {text}"))[0]["spec"] == value
    for text, *_, names in (*NAMES.values(), *HALF_APPLIED.values()):
        assert "".join(item["metadata"]["name"] for item in read_by_oc(save(text))) == names, text
    for text, _cause in REFUSED.values():
        assert read_by_oc(save(text)) is None, text
