import json

import yaml

from tests.shared_data import ROOT
from tests.unit import surface


def test_nothing_promised_is_gone_or_changed_and_all_that_is_new_is_pinned():
    pinned, current = surface.promises(json.loads(surface.PINNED.read_text())), surface.promises(surface.current())
    assert sorted(pinned - current) == [], "a playbook written against a release must keep working"
    assert sorted(current - pinned) == [], "pin it: python -m tests.unit.surface"


def test_every_module_that_takes_connection_options_is_in_the_action_group():
    """Any other would refuse the group's module_defaults."""
    group = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["action_groups"]["mco"]
    modules = surface.current()["modules"]
    assert sorted(group) == sorted(name for name, module in modules.items() if "kubeconfig" in module["options"])


def test_every_option_is_in_the_list_of_variables():
    page = (ROOT / "docs" / "variables.md").read_text()
    options = {name for module in surface.current()["modules"].values() for name in module["options"]}
    assert sorted(name for name in options if f"`mco_{name}`" not in page) == []
