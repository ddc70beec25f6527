"""Writes each role's argument specs from its module's options and documentation: python -m tests.unit.role_specs"""

import importlib
import re

import yaml

from plugins.plugin_utils._roles import WAVED, Role
from tests.shared_data import ROOT

ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())

_HEADER = "---\n# Written from the module's documentation by: python -m tests.unit.role_specs\n"
_NO_SECOND_CHECK = """\
---
# A play reads this file in place of argument_specs.yml, and so does not run Ansible's own check of the variables.
# That check refuses a blank number or boolean, which a survey sends, and prints the values that it refuses.
# The role's module checks the same types before it contacts a cluster.
argument_specs: {}
"""
_DESCRIPTIONS = {
    "delegate_to": "The host that does the work, such as a bastion.",
    "before_repair": "A file of your own tasks, which run on the control node before a repair that is due.",
    "canary_gate": "A file of your own tasks, which run after each canary's soak. If one fails, so does the canary.",
    "after_repair": "A file of your own tasks, which run on the control node after the repair, also one that failed.",
}


class _Dumper(yaml.SafeDumper):
    """Indents lists and repeats values, as ansible-lint wants."""

    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)

    def ignore_aliases(self, data):
        return True


def module_of(role):
    return role if (ROOT / "plugins" / "modules" / f"{role}.py").exists() else f"{role}_info"


def role_of(name):
    return Role(name, importlib.import_module(f"plugins.action.{module_of(name)}").ActionModule.operation.argument_spec)


def files_of(name):
    """The text of each generated file, by its path."""
    meta = ROOT / "roles" / name / "meta"
    specs = yaml.dump({"argument_specs": _entry_points(name)}, Dumper=_Dumper, sort_keys=False, width=110)
    return {meta / "argument_specs.yml": _HEADER + specs, meta / "argument_specs": _NO_SECOND_CHECK}


def _entry_points(name):
    role, module = role_of(name), module_of(name)
    documented = {
        **_documented_options("fleet_report"),
        **_documented_options("fleet_waves"),
        **_documented_options(module),
    }
    summary = yaml.safe_load((ROOT / "roles" / name / "meta" / "main.yml").read_text())["galaxy_info"]["description"]

    def entry(short_description, leaving_out):
        return {
            "short_description": short_description,
            "description": [
                f"Runs M(unstick.mco.{module}), and leaves its result in C({name}_result), also when it fails.",
                "A blank value means unset. Text works for any type.",
            ],
            "options": {
                role.variable(option): _option(role, option, spec, documented.get(option, {}))
                for option, spec in sorted(role.options.items())
                if option not in leaving_out
            },
        }

    entries = {"main": entry(summary, ("canaries", "wave_size"))}
    if name in WAVED:
        entries["triage"] = entry("Read every cluster, write to none, and order the waves", ("triage", *role.hooks))
    return entries


def _option(role, option, spec, documented):
    def as_variable(reference):
        return f"C({role.variable(reference[1])})"

    lines = documented.get("description") or _DESCRIPTIONS[option]
    lines = [re.sub(r"\bO\((\w+)\)", as_variable, line) for line in ([lines] if isinstance(lines, str) else lines)]
    fallback = [] if option == "triage" else [f"Falls back to C(mco_{option})."]
    described = {"description": [*lines, *fallback], **_terms(spec)}
    if "options" in spec:
        described["options"] = {
            key: {"description": documented["suboptions"][key]["description"], **_terms(part)}
            for key, part in spec["options"].items()
        }
    return described


def _terms(spec):
    return {key: spec[key] for key in ("type", "elements", "choices", "default", "no_log") if key in spec}


def _documented_options(module):
    documentation = yaml.safe_load(importlib.import_module(f"plugins.modules.{module}").DOCUMENTATION)
    options = {}
    for fragment in documentation["extends_documentation_fragment"]:
        file, _, section = fragment.removeprefix("unstick.mco.").partition(".")
        fragments = importlib.import_module(f"plugins.doc_fragments.{file}").ModuleDocFragment
        options.update(yaml.safe_load(getattr(fragments, section.upper() or "DOCUMENTATION"))["options"])
    return {**options, **documentation.get("options", {})}


if __name__ == "__main__":
    for role_name in ROLES:
        for path, text in files_of(role_name).items():
            path.write_text(text)
