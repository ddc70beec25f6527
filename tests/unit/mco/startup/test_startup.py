"""The files that stop CRI-O or the kubelet: by the collection and by the lab."""

import json
import sys

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._mco.generators import runtime_files
from plugins.module_utils._mco.generators.registry_files import REGISTRIES_CONF, parse_conf
from plugins.module_utils._mco.snapshot import view
from plugins.module_utils._mco.startup import go_toml
from plugins.module_utils._mco.startup.crio_startup import crio_faults
from plugins.module_utils._mco.startup.kubelet_startup import kubelet_faults
from tests.unit.builders import machine_config
from unstick_mco_lab.nodes import kubelet_config, registries

TABLE = '[[registry]]\nlocation = "a.io"\n'
MIRROR = '[[registry.mirror]]\nlocation = "m.io"\n'
SEARCH = "unqualified-search-registries"
REGISTRY_FILES = [
    ('[[registry]]\nprefix = "a.io"', True),
    ('[[registry]]\nprefix = "a.io"\nlocation = "https://b.io"', True),
    ('[[registry]]\nprefix = "*.a.io/x"', True),
    ('[[registry]\nlocation = "quay.io', True),
    ('[registry]\nlocation = "a.io"', True),
    ('[[Registry]]\nLOCATION = ""', True),
    (TABLE + "insecure = True", True),
    (TABLE + 'insecure = "true"', True),
    (TABLE + 'location = "b.io"', True),
    (TABLE + 'mirror = ["m.io"]', True),
    (TABLE + 'pull-from-mirror = "all"', True),
    (TABLE + "[[registry.mirror]]\ninsecure = true", True),
    (TABLE + MIRROR + 'pull-from-mirror = "digest"', True),
    (TABLE + "mirror-by-digest-only = true\n" + MIRROR + 'pull-from-mirror = "all"', True),
    (TABLE + TABLE + "blocked = true", True),
    (TABLE + '[registries.search]\nregistries = ["a.io"]', True),
    (MIRROR, True),
    (f"{SEARCH} = [docker.io]", True),
    (f'{SEARCH} = "docker.io"', True),
    (f'{SEARCH} = ["[::1]:5000"]', True),
    ('short-name-mode = "strict"', True),
    ("[a]\n[a]", True),
    ("a = []\n[[a]]", True),
    ("# \udcff", True),
    ('[[registry]]\nlocation = """quay.io"""', False),
    ('[[registry]]\nprefix = "*.a.io"\nblocked = true', False),
    ('[[REGISTRY]]\n"Location" = "a.io"\nunknown = 1', False),
    ('registry = [{location = "a.io", mirror = [{location = "m.io"}]}]', False),
    ("\ufeff" + TABLE.replace("\n", "\r\n"), False),
    (TABLE + TABLE, False),
    (TABLE + MIRROR + 'pull-from-mirror = "tag-only"', False),
    ('[registries.search]\nregistries = ["a.io"]', False),
    ('[aliases]\n"a/b" = "a.io/b"\nc = ""', False),
]
BEYOND_THE_LAB = [
    (f'{SEARCH} = ["a/b"]\n{SEARCH} = [\n"b.io",\n]\n' + TABLE + MIRROR + TABLE + MIRROR, False),
    (f'{SEARCH} = ["a.io"]\n{SEARCH} = ["b.io"]\n[[registry]]\nprefix = "a.io"', True),
    ("a.b = 1\n[a]\nc = 1", False),
    ("[a.b]\nx = 1\n[a]\nb.y = 1", False),
    ('[registries.insecure]\nregistries = [""]', True),
    ('[aliases]\na = "b"', True),
    ('[aliases]\na = "b.io/x:1"', True),
    ('[aliases]\n"a.io/x" = "b.io/x"', True),
]
# The kubelet checks these before it looks for a container runtime.
VALIDATED = [
    ({"imageGCHighThresholdPercent": 50, "imageGCLowThresholdPercent": 70}, True),
    ({"imageGCHighThresholdPercent": 80}, True),
    ({"imageGCHighThresholdPercent": 101}, True),
    ({"maxPods": -1}, True),
    ({"oomScoreAdj": -1001}, True),
    ({"readOnlyPort": 70000}, True),
    ({"containerLogMaxFiles": 1}, True),
    ({"topologyManagerPolicy": "single-numa"}, True),
    ({"topologyManagerScope": "node"}, True),
    ({"hairpinMode": "veth"}, True),
    ({"reservedSystemCPUs": "0 1"}, True),
    ({"enforceNodeAllocatable": ["pods", "system-reserved"]}, True),
    ({"shutdownGracePeriodCriticalPods": "10s"}, True),
    ({"shutdownGracePeriod": "30s", "shutdownGracePeriodCriticalPods": "1m"}, True),
    ({"serializeImagePulls": True, "maxParallelImagePulls": 5}, True),
    ({"maxParallelImagePulls": 0}, True),
    ({"reservedSystemCPUs": "0-1", "systemReservedCgroup": "/system.slice"}, True),
    ({"reservedSystemCPUs": "3-1"}, True),
    ({"enforceNodeAllocatable": ["pod"]}, True),
    ({"enforceNodeAllocatable": ["none", "pods"]}, True),
    ({"imageMaximumGCAge": "1m"}, True),
    ({"containerLogMaxWorkers": 0}, True),
    ({"containerLogMonitorInterval": "1s"}, True),
    ({"reservedMemory": [{"numaNode": 0, "limits": {"memory": "0"}}]}, True),
    ({"shutdownGracePeriod": "1m", "shutdownGracePeriodCriticalPods": "60s", "imageMaximumGCAge": "0s"}, False),
    ({"serializeImagePulls": False, "maxParallelImagePulls": 5, "imageMaximumGCAge": "12h"}, False),
    ({"imageGCHighThresholdPercent": 81, "imageGCLowThresholdPercent": 0}, False),
    ({"maxPods": 0, "readOnlyPort": 0, "topologyManagerPolicy": "", "containerLogMaxFiles": 2}, False),
    ({"reservedSystemCPUs": "0-1,4", "cpuManagerPolicy": "static"}, False),
    ({"systemReserved": {"memory": "1e9", "cpu": ".5", "pid": "1000"}}, False),
    ({"evictionHard": {"nodefs.inodesFree": "4.5%"}, "evictionSoft": {"memory.available": "0%"}}, False),
]
CHECKED_LATER = [
    ({"logging": {"format": "yaml"}}, True),
    ({"cpuManagerPolicy": "Static"}, True),
    ({"memoryManagerPolicy": "Static"}, True),
    ({"systemReserved": {"memory": "2GB"}}, True),
    ({"kubeReserved": {"cpu": "-1"}}, True),
    ({"kubeReserved": {"disk": "1Gi"}}, True),
    ({"evictionHard": {"memory.free": "1Gi"}}, True),
    ({"evictionHard": {"memory.available": "500MB"}}, True),
    ({"evictionSoft": {"memory.available": "1Gi"}}, True),
    ({"containerLogMaxSize": "50MB"}, True),
    ({"evictionHard": {"nodefs.available": "0"}}, True),
]


def as_bytes(text):
    return text.encode(errors="surrogateescape")


@pytest.mark.parametrize(("text", "fatal"), REGISTRY_FILES + BEYOND_THE_LAB)
def test_registry_files_are_read_as_containers_image_reads_them(text, fatal):
    assert bool(crio_faults(REGISTRIES_CONF, as_bytes(text))) == fatal


@pytest.mark.parametrize(("text", "fatal"), REGISTRY_FILES)
def test_the_labs_crio_agrees(text, fatal):
    assert bool(registries.fatal_error(as_bytes(text))) == fatal


@pytest.mark.parametrize(("settings", "fatal"), VALIDATED + CHECKED_LATER)
def test_the_collection_and_the_lab_know_what_stops_the_kubelet(settings, fatal):
    assert bool(kubelet_faults(settings)) == fatal
    assert bool(kubelet_config.fatal_error(json.dumps(settings))) == fatal


def test_the_old_format_is_fatal_in_a_drop_in():
    assert crio_faults(f"{REGISTRIES_CONF}.d/x.conf", b'[registries.search]\nregistries = ["a.io"]')


def test_a_toml_error_gives_the_line_and_quotes_nothing():
    faults = crio_faults("/etc/crio/crio.conf.d/x", b"[crio]\n\ntoken = hunter2\n")
    assert list(faults.values()) == ["a TOML error in line 3"]


def test_settings_are_read_in_any_spelling_and_only_from_their_table():
    assert parse_conf("[[registry]]\nlocation = '''a.io'''").registries[0].scope == "a.io"
    path = "/etc/crio/crio.conf.d/01-ctrcfg-pidsLimit"
    config = view(machine_config("50-x", "worker", {path: "crio.runtime.pids_limit = 2_048\n[x]\nlog_level = 'info'"}))
    assert runtime_files.read(config) == {(runtime_files.SECTION, "pidsLimit"): 2048}


def test_without_a_toml_parser_nothing_passes(monkeypatch):
    for name in ("tomllib", "tomli"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match="needs tomli"):
        go_toml.read_toml("a = 1")
