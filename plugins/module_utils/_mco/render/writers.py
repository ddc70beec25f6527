"""Which source MachineConfig supplies which part of a rendered config."""

from __future__ import annotations

from ..._kube.objects import dig_map
from ..ignition.files import Unit
from ..machine_configs import MachineConfig
from .config_diff import KERNEL_ARGUMENT, SECTION, UNIT, USER, Change, Content, is_same_part


class Writers:
    """Which of some sources supply a part of their merge."""

    def __init__(self, sources: list[MachineConfig]) -> None:
        self._parts = {source.name: Content(source).parts for source in sources}

    def of(self, change: Change) -> list[str]:
        """The sources that supply the changed part, in merge order: the last one has the last word."""
        return [name for name, parts in self._parts.items() if _supplies(parts[change.kind].get(change.name), change)]

    def of_new_side(self, change: Change) -> list[str]:
        """As `of`, but only those that still say what the new config says: a source may have been edited since."""
        names = self.of(change) if change.new is not None else []
        if change.kind in (UNIT, USER, SECTION):
            return names
        same = [name for name in names if is_same_part(self._parts[name][change.kind][change.name], change.new)]
        return same if change.kind == KERNEL_ARGUMENT else same[-1:]


def _supplies(part: object, change: Change) -> bool:
    if isinstance(part, Unit) and change.old and (added := _unit_values(change.new) - _unit_values(change.old)):
        return not added.isdisjoint(_unit_values(part))
    if change.kind == SECTION and isinstance(part, list):
        return any(item not in (change.old or ()) for item in part)
    if (
        change.kind == USER
        and isinstance(part, dict)
        and change.old
        and _user_values(change.new) - _user_values(change.old)
    ):
        return bool(_user_values(part) - _user_values(change.old))
    return bool(part) and part != "default"


def _user_values(user: object) -> set[tuple[str, str]]:
    fields = dig_map(user).items()
    return {(key, str(item)) for key, value in fields for item in (value if isinstance(value, list) else [value])}


def _unit_values(unit: Unit | None) -> set[tuple[str, object]]:
    """What a unit states. Several sources may each state a part of one."""
    if not unit:
        return set()
    stated = {"": unit.contents or None, "enabled": unit.enabled, "mask": unit.masked or None, **unit.dropins}
    return {(key, value) for key, value in stated.items() if value is not None}
