"""What playbooks can depend on. After adding to it: python -m tests.unit.surface"""

import importlib
import json

import yaml

from plugins.module_utils._subjects.catalogue import RULE_IDS
from tests.shared_data import ROOT

PINNED = ROOT / "tests" / "unit" / "public_surface.json"


def current():
    return {
        "modules": {path.stem: _module(path.stem) for path in sorted((ROOT / "plugins" / "modules").glob("*.py"))},
        "roles": {path.name: _role_variables(path) for path in sorted((ROOT / "roles").iterdir())},
        "playbooks": sorted(path.stem for path in (ROOT / "playbooks").glob("*.yml")),
        "rules": sorted(RULE_IDS),
    }


def promises(surface, path=""):
    """One line for each thing promised, so that two surfaces compare as sets."""
    if isinstance(surface, dict):
        return {line for key, value in surface.items() for line in {f"{path}/{key}"} | promises(value, f"{path}/{key}")}
    return {f"{path}: {value}" for value in (surface if isinstance(surface, list) else [surface])}


def _module(name):
    """Each option is also the variable mco_<option>."""
    module = importlib.import_module(f"plugins.modules.{name}")
    operation = importlib.import_module(f"plugins.action.{name}").ActionModule.operation
    options = {option: _terms(spec) for option, spec in sorted(operation.argument_spec.items())}
    return {"options": options, "returns": sorted(_return_keys(yaml.safe_load(module.RETURN)))}


def _terms(spec):
    stated = [f"{key}={json.dumps(spec[key])}" for key in ("type", "default", "required") if key in spec]
    return " ".join(
        [
            *stated,
            *(f"choice={choice}" for choice in spec.get("choices", ())),
            *(f"alias={alias}" for alias in spec.get("aliases", ())),
        ]
    )


def _return_keys(documented, prefix=""):
    for key, value in (documented or {}).items():
        yield prefix + key
        yield from _return_keys(value.get("contains"), f"{prefix}{key}.")


def _role_variables(role):
    specs = yaml.safe_load((role / "meta" / "argument_specs.yml").read_text())["argument_specs"]
    return {entry: sorted(spec.get("options", {})) for entry, spec in specs.items()}


if __name__ == "__main__":
    PINNED.write_text(json.dumps(current(), indent=1) + "\n")
