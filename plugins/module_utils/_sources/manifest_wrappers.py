"""Takes manifests out of the objects that carry them to a cluster: policies, templates, sync sets and ConfigMaps."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, Callable

from .._base.errors import InputError
from .._base.text import listing
from .._kube import kinds
from .._kube.objects import Json, dig, dig_list, dig_map, dig_text
from .._mco.custom_configs import POOL_SELECTOR
from .._mco.machine_configs import ROLE_LABEL
from .._mco.render.manifests import WATCHED_KINDS, Manifest, Writing, is_mistaken
from .manifest_text import load_manifest_text, objects_of

_ACM = "policy.open-cluster-management.io"
_NO_TEMPLATES = f"{_ACM}/disable-templates"
_COMPLIANCE = {"musthave": Writing.ADD, "mustonlyhave": Writing.REPLACE, "mustnothave": Writing.APPLY}
_KIND = re.compile(r"""\bkind["']?[ \t]*:[ \t]*["']?(\w+|\{\{)""")
_COMPUTED_OBJECT = re.compile(r"""objectDefinition:[ \t]*["']?\{\{""")
_PARAMETER = re.compile(r"\$\{(\w+)\}")
_TYPED_PARAMETER = re.compile(r"\$\{\{(\w+)\}\}")
_HYPERSHIFT_KEYS = ("config", "tuning")
_WORKER_POOL = {"matchLabels": {f"pools.operator.{kinds.MCO_PREFIX}worker": ""}}


def unwrapped(item: Manifest) -> list[Manifest]:
    """What the manifest puts on the cluster. A wrapper that holds nothing for the nodes stands for itself."""
    opener = _OPENERS.get((item.group, item.ref.kind))
    if item.left_out or item.watched:
        return [item]
    if not opener:
        inner = next(_nested_objects(item.raw), None)
        return [unopened(item, f"it holds {inner}, and its kind is not known; give that object") if inner else item]
    inside = [found for part in opener(item) for found in unwrapped(part) if _matters(found)]
    if inside and item.delete and not _prunes(item):
        return [item._replace(left_out="its objects stay on the cluster when it is deleted")]
    return inside or [item]


def _matters(part: Manifest) -> bool:
    return part.watched or bool(part.left_out) or is_mistaken(part) or part.ref.kind == kinds.DISRUPTION_BUDGET.name


def unopened(item: Manifest, why: str) -> Manifest:
    return item._replace(left_out=why, unopened=True)


def may_hide_a_change(text: str) -> bool:
    """Whether text that cannot be parsed, such as a template, may yield an object that changes the nodes."""
    wrappers = {kind for _group, kind in _OPENERS if kind != kinds.CONFIG_MAP.name}
    return any(kind in WATCHED_KINDS or kind in wrappers or kind == "{{" for kind in _KIND.findall(text))


def _part(wrapper: Manifest, raw: Json, **how: Any) -> Manifest:
    via = " in ".join(filter(None, [str(wrapper.ref), wrapper.via]))
    return Manifest(raw, wrapper.origin, wrapper.delete, wrapper.line, via, if_present=wrapper.delete)._replace(**how)


def _prunes(item: Manifest) -> bool:
    spec = dig_map(item.raw, "spec")
    pruning = (
        spec.get("pruneObjectBehavior") in ("DeleteAll", "DeleteIfCreated") or spec.get("resourceApplyMode") == "Sync"
    )
    return pruning or item.ref.kind not in ("ConfigurationPolicy", "SyncSet", "SelectorSyncSet")


def _nested_objects(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, dict) and depth and "spec" in value and Manifest(value, "").watched:
        yield str(Manifest(value, "").ref)
    elif isinstance(value, (dict, list)):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _nested_objects(child, depth + 1)


def _unless_templated(part: Manifest, resolver: str) -> Manifest:
    """A wrapper inside is left to its own opener, which knows what of it matters."""
    if "{{" in dig_text(part.raw, "kind") + dig_text(part.raw, "apiVersion") or (
        part.watched and any("{{" in text for text in _texts(part.raw))
    ):
        return unopened(part, f"it has templates that only {resolver} can fill in; give the object as it is written")
    return part


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(child)


def _policy(item: Manifest) -> Iterator[Manifest]:
    """One that only informs is judged too: TALM, or one changed word, enforces it."""
    if dig(item.raw, "spec", "disabled") is True:
        yield item._replace(left_out="it is disabled")
        return
    for template in dig_list(item.raw, "spec", "policy-templates"):
        yield _part(item, dig_map(template, "objectDefinition"))


def _configuration_policy(item: Manifest) -> Iterator[Manifest]:
    templated = dig_text(item.raw, "metadata", "annotations", _NO_TEMPLATES) != "true"
    templates, text = dig_list(item.raw, "spec", "object-templates"), dig_text(item.raw, "spec", "object-templates-raw")
    computed = templated and "{{" in text and (not _KIND.search(text) or _COMPUTED_OBJECT.search(text))
    if computed or may_hide_a_change(text):
        try:
            (templates,) = [] if templated and "{{" in text else load_manifest_text(text)
        except (InputError, ValueError):
            yield unopened(
                item, "its object-templates-raw are a template; give the output of `policytools template-resolver`"
            )
    for template in templates if isinstance(templates, list) else ():
        if isinstance(dig(template, "objectDefinition"), str):
            yield unopened(item, "a whole object is a template; give the output of `policytools template-resolver`")
        raw, compliance = dig_map(template, "objectDefinition"), dig_text(template, "complianceType").lower()
        part = _part(item, raw, writing=_COMPLIANCE.get(compliance, Writing.ADD))
        if compliance == "mustnothave":
            part = part._replace(delete=True, if_present=True, left_out="it forbids the object" if item.delete else "")
        if part.watched and compliance not in _COMPLIANCE:
            raise InputError(f"{item.place}: {item.ref}: complianceType must be {listing(_COMPLIANCE)}")
        if part.watched and not part.delete and not _states_anything(raw):
            part = part._replace(left_out="the policy only watches its status")
        elif part.watched and not part.ref.name:
            part = unopened(part, "it stands for every object of its kind; give those objects by name")
        elif part.watched and compliance == "mustnothave" and _states_anything(raw):
            part = unopened(part, "it is deleted only if it has these fields; name it in mco_deletions if it does")
        yield _unless_templated(part, "ACM") if templated else part


def _states_anything(raw: Json) -> bool:
    """Labels beside a status only pick the object that the policy waits for."""
    marks = dig_map(raw, "metadata", "labels") or dig_map(raw, "metadata", "annotations")
    return bool(raw.get("spec") or (marks and "status" not in raw))


def _template(item: Manifest) -> Iterator[Manifest]:
    parameters = {dig_text(entry, "name"): entry for entry in dig_list(item.raw, "parameters")}
    open_ones = {
        name
        for name, entry in parameters.items()
        if not dig(entry, "value") and (dig(entry, "required") or dig(entry, "generate"))
    }
    values = {name: dig_text(entry, "value") for name, entry in parameters.items() if name not in open_ones}
    labels = _filled(dig_map(item.raw, "labels"), values)
    for raw in dig_list(item.raw, "objects"):
        filled = dig_map(_filled(raw, values))
        if labels:
            metadata = dig_map(filled, "metadata")
            filled["metadata"] = {**metadata, "labels": {**dig_map(metadata, "labels"), **labels}}
        for part in unwrapped(_part(item, filled)):
            used = {name for text in _texts(part.raw) for name in re.findall(r"\$\{+(\w+)\}", text)} & open_ones
            why = f"{listing(sorted(used))} has no value; give the output of `oc process --local`"
            yield unopened(part, why) if used and (part.watched or "${" in part.ref.kind) else part


def _filled(value: Any, values: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {str(_filled(key, values)): _filled(child, values) for key, child in value.items()}
    if isinstance(value, list):
        return [_filled(child, values) for child in value]
    if not isinstance(value, str):
        return value
    if (typed := _TYPED_PARAMETER.fullmatch(value)) and typed[1] in values:
        try:
            return json.loads(values[typed[1]])
        except ValueError:
            return values[typed[1]]
    return _PARAMETER.sub(lambda found: values.get(found[1], found[0]), value)


def _sync_set(item: Manifest) -> Iterator[Manifest]:
    spec = dig_map(item.raw, "spec")
    writing = Writing.REPLACE if spec.get("applyBehavior") == "CreateOrUpdate" else Writing.APPLY
    for raw in dig_list(spec, "resources"):
        part = _part(item, dig_map(raw), writing=writing)
        yield _unless_templated(part, "Hive") if spec.get("enableResourceTemplates") else part
    for patch in () if item.delete else map(dig_map, dig_list(spec, "patches")):
        target = {"apiVersion": patch.get("apiVersion"), "kind": patch.get("kind")}
        part = _part(item, {**target, "metadata": {"name": patch.get("name")}}, writing=Writing.PATCH, if_present=True)
        if part.watched:
            yield _patched(part, dig_text(patch, "patch"))


def _patched(part: Manifest, text: str) -> Manifest:
    try:
        (body,) = load_manifest_text(text)
    except (InputError, ValueError):
        body = None
    if not isinstance(body, dict) or "{{" in text:
        return unopened(part, "its patch is not a plain merge patch; give the object as it is once patched")
    return part._replace(raw={**body, **part.raw, "metadata": {**dig_map(body, "metadata"), **part.raw["metadata"]}})


def _manifest_work(item: Manifest) -> Iterator[Manifest]:
    return (_part(item, dig_map(raw)) for raw in dig_list(item.raw, "spec", "workload", "manifests"))


def _config_map(item: Manifest) -> Iterator[Manifest]:
    for key, text in dig_map(item.raw, "data").items():
        if not isinstance(text, str) or not re.search(r"""\bapiVersion["']?\s*:""", text):
            continue
        try:
            objects = [raw for document in load_manifest_text(text) for raw in objects_of(document)]
        except InputError:
            objects = []
            if may_hide_a_change(text):
                yield unopened(item, f"its key {key} is not plain YAML; give the objects that it yields")
        yield from (_part(item, _for_workers(raw) if key in _HYPERSHIFT_KEYS else raw) for raw in objects)


def _for_workers(raw: Json) -> Json:
    """HyperShift gives each object of a NodePool to the pool worker, whatever the object says."""
    if raw.get("kind") == kinds.MACHINE_CONFIG.name:
        metadata = dig_map(raw, "metadata")
        return {**raw, "metadata": {**metadata, "labels": {**dig_map(metadata, "labels"), ROLE_LABEL: "worker"}}}
    if raw.get("kind") in (kinds.KUBELET_CONFIG.name, kinds.RUNTIME_CONFIG.name):
        return {**raw, "spec": {**dig_map(raw, "spec"), POOL_SELECTOR: _WORKER_POOL}}
    return raw


def _generator_input(item: Manifest) -> Iterator[Manifest]:
    yield unopened(item, "it is a generator's input; give the output of `kustomize build --enable-alpha-plugins`")


_OPENERS: dict[tuple[str, str], Callable[[Manifest], Iterator[Manifest]]] = {
    (_ACM, "Policy"): _policy,
    (_ACM, "ConfigurationPolicy"): _configuration_policy,
    (_ACM, "PolicyGenerator"): _generator_input,
    ("ran.openshift.io", "PolicyGenTemplate"): _generator_input,
    ("work.open-cluster-management.io", "ManifestWork"): _manifest_work,
    ("template.openshift.io", "Template"): _template,
    ("", "Template"): _template,
    ("hive.openshift.io", "SyncSet"): _sync_set,
    ("hive.openshift.io", "SelectorSyncSet"): _sync_set,
    ("", kinds.CONFIG_MAP.name): _config_map,
}
