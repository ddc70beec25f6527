"""A bad change among several harmless ones, applied together: the object at fault comes first."""

import random

import pytest

from plugins.module_utils._operations.diagnosis import DIAGNOSIS_INFO
from tests.integration.calls import call
from unstick_mco_lab.controller import ignition
from unstick_mco_lab.manifests import kubelet_config, machine_config, runtime_config

WORDS = ("alpha", "base", "cache", "delta", "edge", "fleet", "grid", "host", "node", "site", "tools", "zone")


def with_config(name, **parts):
    return machine_config(name, "worker", config={**ignition.config("3.1.0"), **parts})


def with_file(name, path, **more):
    return with_config(name, storage={"files": [{**ignition.file(path, "x"), **more}]})


def with_unit(name, /, **unit):
    return with_config(name, systemd={"units": [unit]})


def absent_image(lab, name, word):
    image = f"registry.example.com/{word}/os@sha256:{'5' * 64}"
    for machine in lab.machines:
        machine.faults.unpullable.add(image)
    return machine_config(name, "worker", osImageURL=image)


def silent_death(lab, name, word):
    for machine in lab.machines:
        machine.faults.stays_off = machine.name.startswith("worker")
    return with_file(name, f"/etc/NetworkManager/system-connections/{word}.nmconnection")


BAD = {
    "read_only_path": lambda lab, name, word: with_file(name, f"/usr/bin/{word}"),
    "read_only_folder": lambda lab, name, word: with_file(name, f"/usr/share/{word}/settings"),
    "file_as_folder": lambda lab, name, word: with_file(name, f"/etc/passwd/{word}"),
    "unknown_owner": lambda lab, name, word: with_file(name, f"/etc/{word}.conf", user={"name": f"{word}-user"}),
    "unknown_group": lambda lab, name, word: with_file(name, f"/etc/{word}.conf", group={"name": f"{word}-group"}),
    "relative_path": lambda lab, name, word: with_file(name, f"etc/{word}"),
    "link": lambda lab, name, word: with_config(name, storage={"links": [{"path": f"/etc/{word}", "target": "/a"}]}),
    "second_user": lambda lab, name, word: with_config(name, passwd={"users": [{"name": word}]}),
    "ignition_version": lambda lab, name, word: with_config(name, ignition={"version": "9.9.0"}),
    "extension": lambda lab, name, word: machine_config(name, "worker", extensions=[word]),
    "kernel_type": lambda lab, name, word: machine_config(name, "worker", kernelType=word),
    "fips": lambda lab, name, word: machine_config(name, "worker", fips=True),
    "crio_dropin": lambda lab, name, word: machine_config(name, "worker", {f"/etc/crio/crio.conf.d/{word}": "[crio"}),
    "kubelet_setting": lambda lab, name, word: kubelet_config(name, "worker", {"cpuManagerPolicy": word}),
    "absent_image": absent_image,
    "silent_death": silent_death,
}
HARMLESS = (
    lambda name, word: machine_config(name, "worker", {"/etc/motd": word}),
    lambda name, word: machine_config(name, "worker", {f"/etc/{word}.conf.d/10-{word}": word}),
    lambda name, word: machine_config(name, "worker", {f"/usr/local/bin/{word}": word}),
    lambda name, word: machine_config(name, "worker", {"/etc/chrony.conf": f"server {word}.example.com"}),
    lambda name, word: with_unit(name, name=f"my-{word}.service", contents="[Service]\nExecStart=/bin/true\n"),
    lambda name, word: machine_config(name, "worker", kernelArguments=[f"{word}=1"]),
    lambda name, word: runtime_config(name, "worker", {"logLevel": "debug"}),
)
# With no message to go by, a kernel argument or a CRI-O setting is as likely a cause as any.
BEYOND_SUSPICION = HARMLESS[:5]
SAMPLE = {("unknown_owner", 0), ("silent_death", 0)}


@pytest.mark.parametrize(
    ("fault", "seed"),
    [
        pytest.param(fault, seed, marks=() if (fault, seed) in SAMPLE else pytest.mark.thorough)
        for fault in BAD
        for seed in range(3)
    ],
)
def test_the_bad_change_is_named_first(lab, fault, seed):
    dice = random.Random(f"{fault}{seed}")
    lab.load("healthy", None if lab.upstream else ("4.20", "4.14", "4.22")[seed], {"master": 1, "worker": 2})
    # The harmless changes use the bad one's word too, so that a careless match would name them.
    word = dice.choice(WORDS)
    culprit, *others = (f"{dice.randrange(10, 97)}-{name}" for name in dice.sample(WORDS, 5))
    makers = dice.sample(BEYOND_SUSPICION if fault == "silent_death" else HARMLESS, len(others))
    changes = [BAD[fault](lab, culprit, word), *(make(name, word) for make, name in zip(makers, others))]
    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": True}})
    for change in dice.sample(changes, len(changes)):
        lab.api.create(change)
    lab.settle()
    lab.api.patch("MachineConfigPool", "worker", {"spec": {"paused": False}})
    lab.settle()
    lab.age(3600)

    findings = [item for item in call(DIAGNOSIS_INFO, lab)["findings"] if item["severity"] != "info"]
    assert [item["objects"][0]["name"] for item in findings if not item["caused_by"]] == [culprit], findings
