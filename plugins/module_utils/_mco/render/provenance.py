"""Follows a source MachineConfig back to the object that a person wrote."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._kube import kinds
from ..._kube.objects import Ref, dig_list, dig_map, dig_text
from ..._kube.selectors import selects
from ..custom_configs import KIND_OF_SUBJECT
from ..generators.image_policies import is_policy_file, signed_scopes
from ..generators.kubelet_files import KUBELET_CONF
from ..generators.mirror_sets import sets_absent_from
from ..generators.ownership import owner_of
from ..generators.registry_files import REGISTRIES_CONF, SIGSTORE_YAML
from ..keepers import Keeper, keeper_of
from ..machine_configs import REGISTRIES, MachineConfig
from ..snapshot import Snapshot
from .config_diff import FILE, Change
from .rendering import is_template

IMAGE = Ref(kinds.IMAGE.name, "cluster")
RELEASE = Ref(kinds.CLUSTER_VERSION.name, "version")
PULL_SECRET = Ref(kinds.SECRET.name, "pull-secret", "openshift-config")
# Its kind is Node too, which must not be taken for a machine.
_NODE_SETTINGS = Ref("Node.config.openshift.io", "cluster")
_BY_PREFIX = {"97-": _NODE_SETTINGS, "98-": Ref("FeatureGate", "cluster")}
# The files that the controller's templates copy from another object.
_TEMPLATE_INPUTS = {
    "/var/lib/kubelet/config.json": PULL_SECRET,
    "/etc/mco/proxy.env": Ref(kinds.PROXY.name, "cluster"),
    KUBELET_CONF: Ref(kinds.API_SERVER.name, "cluster"),
}
_USER_BUNDLE = "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt"
_LONGEST_CHAIN = 5


class Origin(NamedTuple):
    # From the object that a person wrote to the MachineConfig that comes of it.
    chain: tuple[Ref, ...]
    keeper: Keeper | None = None

    @property
    def ref(self) -> Ref:
        return self.chain[0]

    @property
    def refs(self) -> list[Ref]:
        return [*self.chain, *filter(None, [self.keeper and self.keeper.ref])]

    def how_to_change(self, verb: str = "Correct or delete") -> str:
        """A sentence that says where a change lasts."""
        if self.ref.kind not in _DELETABLE:
            verb = verb.removesuffix(" or delete")
        made = f", from which {self.chain[-1]} is generated" if len(self.chain) > 1 else ""
        kept = f" Do that at its source: {self.keeper} would undo an edit in the cluster." if self.keeper else ""
        return f"{verb} {self.ref}{made}.{kept}"


_DELETABLE = {
    kind.name
    for kind in (
        *(kinds.MACHINE_CONFIG, kinds.KUBELET_CONFIG, kinds.RUNTIME_CONFIG, kinds.TUNED, kinds.PERFORMANCE_PROFILE),
        *kinds.MIRROR_KINDS,
    )
}


def origin_of(snapshot: Snapshot, ref: Ref, change: Change | None = None) -> Origin:
    """Where an object comes from. Of a config with several inputs, the `change` tells which one counts."""
    chain = [ref]
    while len(chain) < _LONGEST_CHAIN and (maker := _maker(snapshot, chain[0], change)) and maker not in chain:
        chain.insert(0, maker)
    return Origin(tuple(chain), keeper_of(snapshot, chain[0]))


def _maker(snapshot: Snapshot, ref: Ref, change: Change | None) -> Ref | None:
    item = snapshot.objects.get(ref)
    if isinstance(item, MachineConfig):
        if item.rendered:
            return None
        if is_template(item):
            return _template_input(snapshot, change)
        if item.generated and item.generated.subject == REGISTRIES:
            return _registry_input(snapshot, change)
        if item.generated:
            owner = owner_of(snapshot, item)
            # An orphan's owner is gone, and is nothing that a person could change.
            if owner or snapshot.complete.issuperset(KIND_OF_SUBJECT.values()):
                return owner.ref if owner else None
        if not item.owners:
            return _unrecorded_maker(snapshot, item)
    for entry in item.owners[:1] if item else ():
        kind, name = dig_text(entry, "kind"), dig_text(entry, "name")
        return next((other for other in snapshot.objects if other[:2] == (kind, name)), Ref(kind, name))
    return None


def _template_input(snapshot: Snapshot, change: Change | None) -> Ref | None:
    if change and change.name == _USER_BUNDLE:
        name = dig_text(snapshot.proxy.spec, "trustedCA", "name") if snapshot.proxy else ""
        return Ref(kinds.CONFIG_MAP.name, name or "user-ca-bundle", PULL_SECRET.namespace)
    return _TEMPLATE_INPUTS.get(change.name) if change else None


def _registry_input(snapshot: Snapshot, change: Change | None) -> Ref:
    """The largest mirror set or policy that asks for something new in the changed file, and else the Image."""
    before = (change.old.text if change and change.kind == FILE and change.old else "") or ""
    new: list[Ref] = []
    if change and change.name == REGISTRIES_CONF:
        new = sets_absent_from(snapshot, before)
    elif change and (is_policy_file(change.name) or change.name == SIGSTORE_YAML):
        new = [scope.policy for scope in signed_scopes(snapshot) if scope.policy and scope.name not in before]
    return max(new, key=lambda ref: len(str(snapshot.objects[ref].spec)), default=IMAGE)


def _unrecorded_maker(snapshot: Snapshot, config: MachineConfig) -> Ref | None:
    """The maker of a config that names no owner, which only the config's name or marks give away."""
    if config.controller_hash and re.fullmatch(r"9[78]-.+-generated-kubelet", config.name):
        return _BY_PREFIX[config.name[:3]]
    if "compliance.openshift.io/remediation" in config.annotations:
        return Ref(kinds.REMEDIATION.name, config.name.removeprefix("75-"), "openshift-compliance")
    pool = snapshot.pools.get(config.name.removeprefix("50-nto-")) if is_from_tuning(config) else None
    rules = [
        (rule.get("priority") if isinstance(rule.get("priority"), int) else 0, tuned.ref)
        for tuned in snapshot.all(kinds.TUNED)
        for rule in dig_list(tuned.spec, "recommend")
        if pool and selects(pool.spec.get("machineConfigSelector"), dig_map(rule, "machineConfigLabels"))
        if dig_map(rule, "machineConfigLabels")
    ]
    return min(rules)[1] if rules else None


def is_from_tuning(config: MachineConfig) -> bool:
    """Whether the Node Tuning Operator writes it, from the kernel arguments that the pool's nodes work out."""
    return config.name.startswith("50-nto-")
