"""The checks of a node's files agree with the programs that load them, on seeded configs, valid and invalid.

skopeo reads registries.conf and policy.json with CRI-O's library. Each program runs in namespaces of its own, with no
network and nothing of this machine writable.
"""

import json
import random
import subprocess

import pytest

from plugins.module_utils._mco.generators.kubelet_files import KUBELET_CONF
from plugins.module_utils._mco.generators.registry_files import REGISTRIES_CONF
from plugins.module_utils._mco.snapshot import view
from plugins.module_utils._mco.startup.crio_startup import crio_faults
from plugins.module_utils._mco.startup.fatal import fatal_files
from plugins.module_utils._mco.startup.signature_policy import policy_fault
from tests.unit.builders import machine_config
from tests.unit.mco.startup.test_startup import BEYOND_THE_LAB, REGISTRY_FILES, VALIDATED, as_bytes
from unstick_mco_lab.tools import tool

SEEDS, SAMPLE = 120, 4
# For each key, values that load by themselves, and then values that do not. Combinations decide the rest.
KUBELET = {
    "maxPods": ([0, 250, 2500], [-1, "250", 2.5]),
    "podsPerCore": ([0, 10], [-2, True]),
    "imageGCHighThresholdPercent": ([60, 85, 100], [101, -1, "85%"]),
    "imageGCLowThresholdPercent": ([0, 50, 80], [101]),
    "kubeAPIQPS": ([0, 100], [-1, [1]]),
    "registryBurst": ([0, 10], [-1]),
    "oomScoreAdj": ([-1000, 0, 1000], [1001]),
    "nodeStatusMaxImages": ([-1, 50], [-2]),
    "containerLogMaxFiles": ([2, 5], [1, 0, "5"]),
    "containerLogMaxSize": (["50Mi"], [50]),
    "containerLogMonitorInterval": (["3s", "1m"], ["1s", 10]),
    "serializeImagePulls": ([True, False], ["false", 0]),
    "maxParallelImagePulls": ([1, 5], [0]),
    "topologyManagerPolicy": (["none", "restricted", "single-numa-node"], ["Restricted", "single"]),
    "topologyManagerScope": (["pod", "container"], ["node"]),
    "hairpinMode": (["none", "hairpin-veth"], ["veth"]),
    "reservedSystemCPUs": (["0", "0-1,4"], ["0-", "1-0", 1]),
    "systemReservedCgroup": (["/system.slice"], [True]),
    "enforceNodeAllocatable": ([["pods"], ["none"], ["pods", "system-reserved"]], [["pod"], "pods", ["none", "pods"]]),
    "shutdownGracePeriod": (["0s", "30s", "5m"], ["500ms", "5 m", 30, "-1s"]),
    "shutdownGracePeriodCriticalPods": (["0s", "10s", "1m"], ["1d", "10ms"]),
    "imageMinimumGCAge": (["1m", "2h"], ["1 hour"]),
    "imageMaximumGCAge": (["0s", "90m", "12h"], ["7d", "-1h"]),
    "memoryThrottlingFactor": ([0.5, 1], [0, 1.5, "0.5"]),
    "systemReserved": ([{"cpu": "500m", "memory": "1Gi"}], [{"cpu": 1}, ["cpu"]]),
    "allowedUnsafeSysctls": ([["net.core.somaxconn"]], ["net.*", [1]]),
    "maxPod": ([1, "any"], [-1]),
}
REGISTRY = {
    "location": (["a.io", "a.io/x", "b.io:5000"], ["", "https://a.io", 1]),
    "prefix": (["", "a.io", "*.a.io", "c.io/y"], ["*.a.io/x", "*.a.io:1", "http://a.io"]),
    "insecure": ([True, False], ["true", 1]),
    "blocked": ([True, False], ["no"]),
    "mirror-by-digest-only": ([True, False], [[]]),
    "unknown": ([1, "x"], [[]]),
}
MIRROR = {
    "location": (["m.io", "m.io:5000/x"], ["", "https://m.io", ["m.io"]]),
    "insecure": ([True, False], ["yes"]),
    "pull-from-mirror": (["all", "digest-only", "tag-only"], ["digest", True]),
}
TOP = {
    "unqualified-search-registries": (
        [[], ["docker.io", "a.io:5000"]],
        ["docker.io", ["a.io/x"], [1], ["https://a.io"]],
    ),
    "short-name-mode": (["", "enforcing", "permissive"], ["strict", False]),
    "credential-helpers": ([["containers-auth.json"]], ["x"]),
}
ACCEPT, KEY = {"type": "insecureAcceptAnything"}, {"type": "signedBy", "keyType": "GPGKeys", "keyPath": "/k"}
SIGSTORE = {"type": "sigstoreSigned", "keyData": "YQ=="}
REQUIREMENTS = (
    [
        *([item] for item in (ACCEPT, {"type": "reject"}, KEY, SIGSTORE)),
        [KEY, {**KEY, "signedIdentity": {"type": "matchRepository"}}],
        [{**SIGSTORE, "signedIdentity": {"type": "remapIdentity", "prefix": "a.io/x", "signedPrefix": "b.io/x"}}],
    ],
    [
        *(
            [],
            ACCEPT,
            ["reject"],
            None,
            [{}],
            [{"type": "accept"}],
            [{"type": "Reject"}],
            [{**ACCEPT, "keyPath": "/k"}],
        ),
        *([{**KEY, **more}] for more in ({"keyData": "YQ=="}, {"keyType": "GPG"}, {"signedIdentity": {"type": "any"}})),
        *([{"type": "signedBy", "keyType": "GPGKeys"}], [{"type": "sigstoreSigned"}], [{**SIGSTORE, "keyData": "a b"}]),
        [{**KEY, "signedIdentity": {"type": "exactRepository"}}],
    ],
)


def pick(dice, choices):
    return dice.choice(choices[dice.random() < 0.15])


def some(dice, table, most, always=()):
    return {key: pick(dice, table[key]) for key in (*always, *dice.sample(sorted(table), dice.randint(1, most)))}


def registries_text(dice):
    def lines(table, most, *always):
        return [f"{key} = {json.dumps(value)}" for key, value in some(dice, table, most, always).items()]

    text = lines(TOP, 1)
    for _ in range(dice.randint(1, 2)):
        text += ["[[registry]]", *lines(REGISTRY, 2, *["location"] * (dice.random() < 0.9))]
        text += ["[[registry.mirror]]", *lines(MIRROR, 1, "location")] if dice.random() < 0.5 else []
    return "\n".join(text)


def policy_text(dice):
    scopes = {
        scope: pick(dice, REQUIREMENTS) for scope in dice.sample(["a.io", "a.io/x", "*.b.io", ""], dice.randint(0, 2))
    }
    text = json.dumps({"default": pick(dice, REQUIREMENTS), "transports": {dice.choice(["docker", "atomic"]): scopes}})
    slips = [('"default"', '"Default"'), ('"transports"', '"transport"'), ('"transports"', '"default"'), ("]", "],")]
    return text.replace(*dice.choice(slips), 1) if dice.random() < 0.1 else text


def cases(make, *listed):
    made = [make(random.Random(seed)) for seed in range(SEEDS)]
    numbered = enumerate([*made, *listed])
    return [
        pytest.param(case, id=str(place), marks=[pytest.mark.thorough] * (place >= SAMPLE)) for place, case in numbered
    ]


@pytest.fixture(scope="module")
def confined():
    walls = [
        tool("bwrap"),
        "--unshare-all",
        "--die-with-parent",
        "--ro-bind",
        "/",
        "/",
        "--dev",
        "/dev",
        "--tmpfs",
        "/mnt",
    ]
    if subprocess.run([*walls, "true"], capture_output=True, check=False).returncode:
        pytest.skip("this machine lets nobody make namespaces")

    def run(config, program, *arguments):
        command = [*walls, "--file", "0", "/mnt/config", "--chdir", "/mnt", tool(program), *arguments]
        done = subprocess.run(
            command, input=config, env={"HOME": "/mnt"}, capture_output=True, timeout=120, check=False
        )
        return done.stderr.decode(errors="replace")

    return run


@pytest.mark.parametrize("text", cases(registries_text, *(text for text, _fatal in REGISTRY_FILES + BEYOND_THE_LAB)))
def test_registries(confined, text):
    said = confined(
        as_bytes(text), "skopeo", "--registries-conf=config", "inspect", "--no-creds", "docker://127.0.0.1:1/x"
    )
    fatal = crio_faults(REGISTRIES_CONF, as_bytes(text))
    assert ("loading registries configuration" if fatal else "connection refused") in said, (text, fatal)


@pytest.mark.parametrize("text", cases(policy_text))
def test_policies(confined, text):
    said = confined(text.encode(), "skopeo", "--policy=config", "copy", "dir:absent", "dir:out")
    assert ("loading trust policy" if policy_fault(text) else "absent") in said, (text, policy_fault(text))


@pytest.mark.parametrize("settings", cases(lambda dice: some(dice, KUBELET, 5), *(item for item, _fatal in VALIDATED)))
def test_kubelet_settings(confined, settings):
    """A kubelet that accepts its file goes on to look for a container runtime, and there is none."""
    conf = {
        "kind": "KubeletConfiguration",
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "authentication": {"webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "containerRuntimeEndpoint": "unix:///mnt/none.sock",
        **settings,
    }
    text = json.dumps(conf)
    said = confined(text.encode(), "kubelet", "--config=config", "--root-dir=/mnt/root", "--cert-dir=/mnt/certs")
    fatal = fatal_files(view(machine_config("50-x", "worker", {KUBELET_CONF: text})))
    refused = "failed to validate kubelet configuration" in said or "failed to load kubelet config file" in said
    assert (refused, "validate CRI v1 runtime API" in said) == (bool(fatal), not fatal), (settings, fatal, said[-400:])
