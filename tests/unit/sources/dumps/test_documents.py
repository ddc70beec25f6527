import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._kube import kinds
from plugins.module_utils._sources import limits
from plugins.module_utils._sources.dumps.documents import parse_documents
from tests.unit.sources.dumps.samples import as_list, cluster, to_json, to_yaml

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
OBJECTS = cluster()
PROMPTS = [
    "$ oc get mcp -o yaml",
    "# oc get mcp -o yaml",
    "oc get mcp -o yaml",
    "[core@bastion ~]$ oc get mcp -o yaml",
    "(venv) me@laptop:~/case$ oc get mcp -o yaml",
    "me@laptop case % oc get mcp -o yaml",
    "sh-5.1# oc get mcp -o yaml",
    "PS C:\\Users\\me> oc get mcp -o yaml",
    "\u279c  case git:(main) oc get mcp -o yaml",
    "~/case > k get mcp -o yaml",
    "[prod-eu-3] ~ $ oc get mcp -o yaml",
    "Here is the output:",
    "Warning: v1 ComponentStatus is deprecated",
    "```yaml",
]


def value_of(text):
    return parse_documents(f"value: {text}".encode(), "file")[0]["value"]


@pytest.mark.parametrize("dump", [to_yaml, to_json])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_with_windows_line_ends(dump, encoding):
    text = dump(as_list(OBJECTS)).decode().replace("\n", "\r\n")
    assert parse_documents(text.encode(encoding), "file") == OBJECTS


@pytest.mark.parametrize("dump", [to_yaml, to_json])
@pytest.mark.parametrize("prompt", PROMPTS)
def test_a_pasted_line_above_the_output(dump, prompt):
    assert parse_documents(f"{prompt}\n".encode() + dump(as_list(OBJECTS)), "file") == OBJECTS


@pytest.mark.parametrize("dump", [to_yaml, to_json])
@pytest.mark.parametrize("between", [b"\n", b"\n---\n", b"\n[core@bastion ~]$ oc get nodes\n"])
def test_outputs_that_follow_one_another(dump, between):
    data = between.join([dump(as_list(OBJECTS[:3])), dump(OBJECTS[3]), dump(as_list(OBJECTS[4:]))])
    assert parse_documents(data + b"\n[core@bastion ~]$ ", "file") == OBJECTS


def test_indents_copied_from_a_web_page():
    text = to_yaml(as_list(OBJECTS)).decode().replace("  ", "\xa0 ")
    assert parse_documents(text.encode(), "file") == OBJECTS


def test_items_of_a_typed_list_get_its_type():
    data = to_json(as_list([{"metadata": {"name": "a"}}], kinds.NODE))
    assert parse_documents(data, "file") == [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}}]


def test_prompts_inside_a_script_are_kept():
    assert value_of("|\n  $ oc get nodes\n  Warning: none\n") == "$ oc get nodes\nWarning: none\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2026-01-05T03:12:00Z", "2026-01-05T03:12:00Z"),
        ("2026-01-05", "2026-01-05"),
        ("0644", 420),
        ("0o644", 420),
        ("'0644'", "0644"),
        ("10:20", "10:20"),
        ("123e456", "123e456"),
        ("1e+06", 1e6),
        ("1.5", 1.5),
        ("4.16.3", "4.16.3"),
        (".nan", ".nan"),
        ("=", "="),
        ("True", True),
        ('"True"', "True"),
        ("!!str 5", "5"),
        ("", None),
        ("{1: a, true: b}", {"1": "a", "true": "b"}),
        ("[&a {x: 1, y: 1}, {y: 2, <<: *a}]", [{"x": 1, "y": 1}, {"x": 1, "y": 2}]),
        ("[&a 1, &a 2, *a]", [1, 2, 2]),
        ("[y, 08, 1e3]", ["y", "08", "1e3"]),
        ("!!python/object/apply:os.getcwd []", []),
    ],
)
def test_yaml_gives_the_values_that_json_would(text, value):
    assert json.dumps(value_of(text)) == json.dumps(value)


def test_without_libyaml(monkeypatch):
    monkeypatch.delattr(yaml, "CSafeLoader", raising=False)
    assert parse_documents(to_yaml(as_list(OBJECTS)), "file") == OBJECTS


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
ALIAS_CHAIN = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500))
REFUSED = {
    "alias bomb": (ALIAS_BOMB, "aliases expand"),
    "alias chain": (ALIAS_CHAIN, "levels deep"),
    "alias loop": ("a: &a [*a]", "levels deep"),
    "unknown alias": ("a: *hunter2", "no anchor"),
    "deep flow": ("a: " + "[" * 500, "levels deep"),
    # Recent versions of libyaml give up first.
    "very deep flow": ("a: " + "[" * 200_000, "(levels deep|not valid YAML)"),
    "deep block": ("- " * 200_000 + "a", "levels deep"),
    "deep json": ('{"a":' * 200_000, "levels deep"),
    "fairly deep json": ('{"a":' * 150 + "1" + "}" * 150, "levels deep"),
    "wide json": ("[" + "0," * limits.VALUES + "0]", "more than 5,000,000 values"),
    "bad yaml": ("kind: Secret\npassword: 'hunter2\n- x", "not valid YAML at line 3"),
    "bad json": ('$ oc get\n{"kind": "Secret",\n"password": "hunter2', "not valid JSON at line 3"),
    "tabs": ("kind: Secret\ndata:\n\tpassword: hunter2", "line 3 .YAML is indented with spaces"),
    "prose": ("hunter2", "something other than Kubernetes objects"),
    "half a list": ("apiVersion: v1\nitems:\n- kind: Node\n  password: hunter2\n", "cut short"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusals_name_the_file_and_the_cause_but_no_contents(text, cause):
    with pytest.raises(InputError, match=f"^my.yaml: .*{cause}") as refusal:
        parse_documents(text.encode(), "my.yaml")
    assert "hunter2" not in str(refusal.value)


def test_the_values_of_yaml_are_counted(monkeypatch):
    monkeypatch.setattr(limits, "VALUES", 100)
    assert len(value_of(str([0] * 99))) == 99
    with pytest.raises(InputError, match=r"more than .* values"):
        value_of(str([0] * 101))


SCALARS = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e30, 1e30).map(round) | st.text()
LOOKALIKES = st.from_regex(r"[-+]?[0-9][0-9xe.:_TZ]{0,6}|~|null|no|On", fullmatch=True)
VALUES = st.recursive(
    SCALARS | LOOKALIKES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=8), inner)
)


@SEEDED
@given(VALUES, st.sampled_from([to_yaml, to_json]), st.sampled_from(["utf-8", "utf-16"]))
def test_any_value_survives_a_round_trip(value, dump, encoding):
    document = {"kind": "Node", "spec": value}
    assert json.dumps(parse_documents(dump(document).decode().encode(encoding), "file"), sort_keys=True) == json.dumps(
        [document], sort_keys=True
    )
