"""The three kinds of mirror set: what they ask for, and which of their entries are faulty."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.objects import Ref, dig_list, dig_text
from ..releases import Behaviour
from ..snapshot import Snapshot, remembered
from .registry_files import DOMAIN, Mirror, Registry, covers, fault_of, parse_conf

MIRROR_LISTS = (
    (kinds.CONTENT_SOURCE_POLICY, "repositoryDigestMirrors"),
    (kinds.DIGEST_MIRROR_SET, "imageDigestMirrors"),
    (kinds.TAG_MIRROR_SET, "imageTagMirrors"),
)
_REPOSITORY = re.compile(rf"{DOMAIN}(:\d+)?(/[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*)*", re.ASCII)
_WILDCARD = re.compile(rf"\*\.{DOMAIN}")


class _Rule(NamedTuple):
    ref: Ref
    source: str
    mirrors: list[str]
    never_contact: bool


class BadMirror(NamedTuple):
    refs: tuple[Ref, ...]
    fault: str
    # Whether the controller refuses it, and with it every other registry setting.
    refused: bool
    # The source or mirror at fault. None where the fault is in the policy.
    value: str | None = None


def _rules(snapshot: Snapshot) -> Iterator[_Rule]:
    for kind, key in MIRROR_LISTS:
        for item in snapshot.all(kind):
            for rule in dig_list(item.spec, key):
                mirrors = ["" if name is None else str(name) for name in dig_list(rule, "mirrors")]
                never_contact = dig_text(rule, "mirrorSourcePolicy") == "NeverContactSource"
                yield _Rule(item.ref, dig_text(rule, "source"), mirrors, never_contact)


def mirrored(snapshot: Snapshot) -> list[Registry]:
    """What the mirror sets ask for, by source."""
    found: dict[str, Registry] = {}
    for rule in _rules(snapshot):
        known = found.get(rule.source, Registry(rule.source))
        mirrors = [Mirror(name, rule.ref.kind != kinds.TAG_MIRROR_SET.name) for name in rule.mirrors]
        if any(name != rule.source for name in rule.mirrors):
            merged = tuple(dict.fromkeys((*known.mirrors, *mirrors)))
            found[rule.source] = Registry(rule.source, False, known.blocked or rule.never_contact, merged)
    return [found[source] for source in sorted(found)]


def sets_naming(snapshot: Snapshot, name: str) -> list[Ref]:
    """The mirror sets that have this source or mirror."""
    return [rule.ref for rule in _rules(snapshot) if name in (rule.source, *rule.mirrors)]


@remembered
def sets_absent_from(snapshot: Snapshot, conf: str) -> list[Ref]:
    """The mirror sets that ask for something which this registries.conf lacks."""
    held = {item.scope: item for item in parse_conf(conf).registries}

    def is_held(rule: _Rule) -> bool:
        known = held.get(rule.source, Registry(rule.source))
        listed = {rule.source, *(mirror.location for mirror in known.mirrors)}
        return listed.issuperset(rule.mirrors) and (known.blocked or not rule.never_contact)

    return list(dict.fromkeys(rule.ref for rule in _rules(snapshot) if not is_held(rule)))


def sets_serving(snapshot: Snapshot, image: str) -> list[Ref]:
    """The mirror sets that send a pull of this image elsewhere."""
    repository = re.sub(r"@.*|:[\w.-]+$", "", image)
    return list(dict.fromkeys(rule.ref for rule in _rules(snapshot) if rule.source and covers(rule.source, repository)))


def bad_mirrors(snapshot: Snapshot) -> list[BadMirror]:
    rules = list(_rules(snapshot))
    found = [bad for rule in rules for bad in _bad_entries(snapshot, rule)]
    return list(dict.fromkeys([*found, *_bad_policies(snapshot, rules)]))


def _bad_entries(snapshot: Snapshot, rule: _Rule) -> Iterator[BadMirror]:
    for role, value in (("source", rule.source), *(("mirror", name) for name in rule.mirrors)):
        refused = _is_refused(snapshot, value, role == "source")
        fault = fault_of(value) or ("is not a repository's name" if refused else "")
        if fault:
            yield BadMirror((rule.ref,), f"a {role} {fault}", refused, value)


def _is_refused(snapshot: Snapshot, value: str, is_source: bool) -> bool:
    if snapshot.has(Behaviour.MIRROR_NAMES_CHECKED):
        return not (_REPOSITORY.fullmatch(value) or (is_source and _WILDCARD.fullmatch(value)))
    if not value:
        return snapshot.has(Behaviour.EMPTY_MIRROR_ENTRIES_REFUSED)
    return "*" in value and snapshot.has(Behaviour.MIRROR_WILDCARDS_REFUSED)


def _bad_policies(snapshot: Snapshot, rules: list[_Rule]) -> Iterator[BadMirror]:
    first: dict[str, _Rule] = {}
    policies_count = snapshot.has(Behaviour.CONTENT_SOURCE_POLICY_CAN_CONFLICT)
    for rule in rules:
        if rule.ref.kind == kinds.CONTENT_SOURCE_POLICY.name and not policies_count:
            continue
        other = first.setdefault(rule.source, rule)
        if other.never_contact != rule.never_contact:
            refs = tuple(dict.fromkeys((other.ref, rule.ref)))
            yield BadMirror(refs, f"{rule.source} has two different values of mirrorSourcePolicy", True)
        if rule.never_contact and rule.source in rule.mirrors:
            yield BadMirror((rule.ref,), f"{rule.source} is its own mirror under NeverContactSource", True)
