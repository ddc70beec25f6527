"""What each kind of forced update asks of the host, and must write there before the force file."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.text import listing
from ...._hosts.edits import as_record
from ...._hosts.shell import CommandFailed, line
from ...._hosts.space import read_space
from ...._kube.objects import Json, dig_list, dig_text
from ...._mco.daemon import drift
from ...._mco.daemon.disk_space import shortages
from ...._mco.daemon.drift import Inspection, wanted_paths
from ...._mco.daemon.host_state import CURRENT_CONFIG, Ostree
from ...._mco.generators.proxy import CONTAINERS, container_proxy
from ...._mco.machine_configs import MachineConfig, pool_name_of
from ...._mco.releases import Behaviour, is_older_version
from ...._mco.startup.fatal import fatal_files
from ...._planning.steps import with_value
from ..force_steps import AddKernelArguments, ForceUpdate, RepeatOsUpdate, Revive
from ..guards import KERNEL_ARGUMENTS_BY_HAND
from .context import NodeContext, before_any_write, held
from .files import contents_for

_PULL_SECRET = "/var/lib/kubelet/config.json"


class Preparation(NamedTuple):
    contents: dict[str, Json]
    # The script that follows the force file.
    then: str = ""


def prepare(step: ForceUpdate, context: NodeContext, found: Inspection) -> Preparation | None:
    """What to do before forcing, or None if the node needs nothing. Raises Held where forcing would not cure it."""
    if isinstance(step, Revive):
        preparation = _revive(context, found)
    elif isinstance(step, AddKernelArguments):
        preparation = _add_kernel_arguments(context, found)
    elif isinstance(step, RepeatOsUpdate):
        preparation = _repeat_os_update(step, context, found)
    else:
        preparation = _rewrite_files(context, found)
    if preparation is not None:
        _require_room(context, found)
    return preparation


def _require_room(context: NodeContext, found: Inspection) -> None:
    """Holds the step if the host lacks room for the update.

    A full /boot shows only at shutdown, when the node has been drained, and it comes back on its old OS.
    """
    ostree, old, new = found.state.ostree, found.config, context.target
    if ostree is None:
        return
    new_image = new.os_image not in ("", ostree.image) or _packages(old) != _packages(new)
    if not new_image and old.kernel_arguments == new.kernel_arguments:
        return
    if not context.snapshot.has(Behaviour.ROLLBACK_REMOVED_BEFORE_UPDATE):
        # Those daemons keep the rollback deployment until the new one is written.
        ostree = ostree._replace(removable=0)
    with before_any_write():
        lacking = list(shortages(read_space(context.host), ostree, new_image))
    if lacking:
        raise held(
            f"its cause comes first: {context.node.name} may have no room for the OS update, as {listing(lacking)}. "
            "See `df -h /boot /sysroot /var` and `rpm-ostree status` there, and free space"
        )


def _packages(config: MachineConfig) -> tuple[str, set[str]]:
    return dig_text(config.spec, "kernelType") or "default", set(map(str, dig_list(config.spec, "extensions")))


def _rewrite_files(context: NodeContext, found: Inspection) -> Preparation | None:
    kinds = {item.kind for item in found.drift if item.validated or item.kind in drift.ON_DISK}
    if drift.OS_IMAGE in kinds:
        raise held(f"{context.node.name} has booted another OS image, which repair_node_os puts right")
    if drift.KERNEL_ARGUMENT in kinds:
        raise held(KERNEL_ARGUMENTS_BY_HAND)
    if found.state.record is None and drift.RECORD in kinds:
        raise held(
            f"{CURRENT_CONFIG} on {context.node.name} is damaged, which recover_nodes mends once its daemon reports it"
        )
    return Preparation({}) if kinds or found.config.name != context.pool.target else _nothing_wrong(context)


def _add_kernel_arguments(context: NodeContext, found: Inspection) -> Preparation | None:
    """Writes a record that lacks what the node lacks.

    The daemon changes arguments only where two configs differ in them, and drops a change that was staged by hand.
    It believes its record only if that has another name than the annotations give.
    """
    missing = {item.name for item in found.drift if item.kind == drift.KERNEL_ARGUMENT}
    if not missing:
        return _nothing_wrong(context)
    if any(item.kind == drift.OS_IMAGE for item in found.drift):
        raise held(f"{context.node.name} has booted another OS image, which repair_node_os puts right")
    words = [word for entry in found.config.kernel_arguments for word in drift.kernel_words(entry)]
    record = with_value(found.config.raw, ["spec", "kernelArguments"], [word for word in words if word not in missing])
    return Preparation(
        {CURRENT_CONFIG: as_record(with_value(record, ["metadata", "name"], f"{found.config.name}-as-found"))}
    )


def _nothing_wrong(context: NodeContext) -> Preparation | None:
    if context.node.degraded:
        raise held(f"that fault is no longer on the disk of {context.node.name}: its daemon's next retry will pass")
    return None


def _revive(context: NodeContext, found: Inspection) -> Preparation | None:
    name, state = context.node.name, found.state
    if state.runtime_up:
        raise held(f"CRI-O and the kubelet run on {name}: suspect its network or its certificates (`oc get csr`)")
    if state.pending and state.pending.config not in context.snapshot.machine_configs:
        raise held(f"the daemon of {name} needs {state.pending.config}: create it again from {CURRENT_CONFIG} there")
    paths = _offending(context, found.config)
    if not paths:
        raise held(
            f"the target has the same files as the update that {name} did not survive, so it would not help: revert "
            "the change, or suspect the machine"
        )
    restart = "".join(line("systemctl", "restart", unit) for unit in ("crio", "kubelet"))
    return Preparation(contents_for(wanted_paths(context.snapshot, context.target), paths), restart)


def _offending(context: NodeContext, broken: MachineConfig) -> list[str]:
    """The paths that the last update changed and the target has otherwise. The rest is left to the daemon."""

    def differing(other: MachineConfig) -> set[str]:
        ours, theirs = wanted_paths(context.snapshot, broken), wanted_paths(context.snapshot, other)
        return {path for path in {*ours, *theirs} if ours.get(path) != theirs.get(path)}

    curable, last_good = differing(context.target), context.snapshot.body_of(context.node.current)
    if fatal := fatal_files(broken):
        return sorted(curable.intersection(fatal))
    return sorted(curable & differing(last_good) if last_good and last_good.name != broken.name else curable)


def _repeat_os_update(step: RepeatOsUpdate, context: NodeContext, found: Inspection) -> Preparation | None:
    ostree = found.state.ostree
    if ostree is None or all(item.kind != drift.OS_IMAGE for item in found.drift):
        return _nothing_wrong(context)
    _require_plain_os(context, ostree)
    of_booted = _configs_of(context, ostree.image)
    if of_booted and all(_is_older(context.target, config) for config in of_booted):
        raise held(f"{context.node.name} runs a newer OS than its target, and downgrades are not supported: replace it")
    _require_pullable(context)
    if not step.rewind:
        return Preparation({})
    previous = _previous(context, of_booted)
    kept = {*wanted_paths(context.snapshot, previous), *wanted_paths(context.snapshot, context.target)}
    residue = sorted(set(wanted_paths(context.snapshot, found.config)) - kept)
    if residue:
        raise held(f"going back to {previous.name} would leave {listing(residue)} behind. {_by_hand(context)}")
    return Preparation({CURRENT_CONFIG: as_record(previous.raw)})


def _require_plain_os(context: NodeContext, ostree: Ostree) -> None:
    name, spec = context.node.name, context.target.spec
    if ostree.busy:
        raise held(f"rpm-ostree is busy on {name}: let it finish")
    if dig_text(spec, "kernelType") not in ("", "default"):
        raise held(f"{name} has the kernel {spec['kernelType']}, which a repeated update can lose: replace the node")
    # Extensions are layered packages too.
    packages = [*ostree.overridden, *(() if dig_list(spec, "extensions") else ostree.layered)]
    if packages:
        raise held(f"{name} has packages of its own ({listing(packages)}): `rpm-ostree reset` it, or replace the node")


def _configs_of(context: NodeContext, image: str) -> list[MachineConfig]:
    """The rendered configs that name this image: the one that the node last completed, else all of its pool's."""
    last = context.snapshot.body_of(context.node.current)
    if last and last.os_image == image:
        return [last]
    names = [
        name for name, config in context.snapshot.machine_configs.items() if pool_name_of(config) == context.pool.name
    ]
    bodies = map(context.run.watcher.read(names).body_of, names)
    return [config for config in bodies if config and config.os_image == image]


def _is_older(target: MachineConfig, booted: MachineConfig) -> bool:
    """Whether the target's OS is older than the booted one.

    By release where both state one. Otherwise by age, so the return to an earlier config counts as well.
    """
    if target.os_image == booted.os_image:
        return False
    older = is_older_version(*(config.mco_annotation("release-image-version") for config in (target, booted)))
    if older is not None:
        return older
    return bool(target.created and booted.created and target.created < booted.created)


def _previous(context: NodeContext, of_booted: list[MachineConfig]) -> MachineConfig:
    if len(of_booted) != 1:
        which = f"{listing(config.name for config in of_booted)} all name" if of_booted else "no rendered config names"
        raise held(f"{which} the OS of {context.node.name}, so what it last ran is unknown. {_by_hand(context)}")
    return of_booted[0]


def _by_hand(context: NodeContext) -> str:
    image = context.target.os_image
    command = (
        line("rpm-ostree", "rebase", "--experimental", f"ostree-unverified-registry:{image}")
        if context.snapshot.has(Behaviour.RPM_OSTREE_PULLS_OS)
        else line("/run/bin/machine-config-daemon", "pivot", image)
    )
    return f"Replace the node; or drain it, run `{command.strip()}` on it, and reboot it"


def _require_pullable(context: NodeContext) -> None:
    """Holds the step if the node cannot fetch the OS image's manifest, through its mirrors and the daemons' proxy."""
    daemon_set, image = context.snapshot.daemon_set, context.target.os_image
    proxy = container_proxy(dig_list(daemon_set.raw, *CONTAINERS)) if daemon_set else {}
    script = "command -v skopeo >/dev/null || exit 0\n"
    script += "".join(line("export", f"{name}={value}") for name, value in proxy.items())
    script += line("skopeo", "inspect", "--raw", "--authfile", _PULL_SECRET, f"docker://{image}")
    with before_any_write():
        try:
            context.host.run_repeatable(script)
        except CommandFailed as error:
            raise held(f"its cause comes first: the OS image cannot be pulled {error}") from None
