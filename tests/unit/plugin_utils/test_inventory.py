import pytest
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from plugins.module_utils._base.errors import InputError
from plugins.plugin_utils._inventory import host_pattern, require_hosts, require_parsed

NAMES = ["prod", "eu", "prod eu", "a", "b", "a,b", "prod*", "!prod", "&prod", "~prod", "@prod", "prod[0]", " prod"]
NAMES += ["default/api-prod:6443/kube:admin", "fd00::1", "prod.eu", "prod-eu", "pröd,", "west", "all"]


@pytest.mark.parametrize("name", NAMES)
def test_a_pattern_selects_its_host_alone(name):
    inventory = InventoryManager(DataLoader(), parse=False)
    inventory.add_group("west")
    for host in NAMES:
        inventory.add_host(host, "west")
        inventory.add_host(host, "all")
    assert [host.name for host in inventory.get_hosts(host_pattern(name))] == [name]
    inventory.subset(host_pattern(name))
    assert [host.name for host in inventory.get_hosts("~.*")] == [name]


def test_only_an_inventory_that_was_named_needs_a_host():
    require_hosts({"ansible_inventory_sources": ["/etc/ansible/hosts"], "groups": {"all": []}})
    with pytest.raises(InputError, match=r"stagin\.yml gave no host"):
        require_hosts({"ansible_inventory_sources": ["/stagin.yml"], "groups": {"all": []}})


def test_every_file_of_every_source_must_be_parsed(tmp_path):
    for name in ("bastions", "staging.mco.yml", "README.md", ".hidden"):
        (tmp_path / name).touch()
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars" / "all.yml").touch()
    variables = {"ansible_inventory_sources": [str(tmp_path), "a,b"]}
    parsed = ["a,b", str(tmp_path / "bastions")]
    with pytest.raises(InputError, match=r"the inventory \S+/staging\.mco\.yml: see"):
        require_parsed(variables, parsed)
    require_parsed(variables, [*parsed, str(tmp_path / "staging.mco.yml")])
