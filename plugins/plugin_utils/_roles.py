"""The variables of a role: which it has, what they are set to, and where the role's whole result is kept."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from typing import Any, Callable, NamedTuple

from ansible import constants

from ..module_utils._kube.objects import Json
from ..module_utils._operations.fleet import WAVES, WEBHOOK
from ._arguments import resolve_arguments
from ._publishing import write_file

HOOKS: Json = {"before_repair": {"type": "path"}, "after_repair": {"type": "path"}}
GATE: Json = {"canary_gate": {"type": "path"}}
# The roles that go through a fleet in waves.
WAVED = ("remediate", "rollout")
# Released names that are not <role>_<option>.
_SHORTENED = {"prune_rendered_configs_prune_keep": "prune_rendered_configs_keep", "undo_undo_unsafe": "undo_unsafe"}
# The roles' tasks decide these.
_FIXED = ("triage", "results_of", "has_gate", "gate_passed", "gate_failed")


class Role(NamedTuple):
    """A role, with the options of the module of the same name."""

    name: str
    module_options: Json

    @property
    def options(self) -> Json:
        """Every option that has a variable in this role."""
        options = {name: option for name, option in self.module_options.items() if name not in _FIXED}
        if "kubeconfig" in options:
            options["delegate_to"] = {"type": "str", "default": "localhost"}
        if self.name == "health_check":
            options.update(WEBHOOK)
        if self.name in WAVED and "triage" in self.module_options:
            options.update(WAVES, triage=self.module_options["triage"])
        return {**options, **self.hooks}

    @property
    def hooks(self) -> Json:
        """The options that name files of the user's own tasks."""
        if "triage" not in self.module_options:
            return {}
        return {**HOOKS, **GATE} if self.name == "rollout" else HOOKS

    def variable(self, option: str) -> str:
        name = f"{self.name}_{option}"
        return _SHORTENED.get(name, name)

    def values(self, wanted: Iterable[str], lookup: Callable[[str], Any]) -> Json:
        """What the role's own variables give to the wanted options. `lookup` gives a variable's value."""
        options = self.options
        spec = {name: options[name] for name in wanted if name in options and name not in _FIXED}
        return resolve_arguments(spec, {name: lookup(self.variable(name)) for name in spec}, lambda name: None)

    def store(self, host: str, result: Json) -> str:
        """Writes a result into Ansible's private folder for this run, for the role's next task. Returns the path."""
        name = hashlib.sha256(host.encode(errors="replace")).hexdigest()[:16]
        text = json.dumps({"changed": False, "failed": False, **result}, default=str)
        return write_file(os.path.join(constants.DEFAULT_LOCAL_TMP, f"{self.name}_result"), f"{name}.json", text)
