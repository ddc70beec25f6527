"""Changes to roll out, and the call that does it."""

from tests.integration.calls import CONSENT
from tests.integration.nodes import operate
from unstick_mco_lab.manifests import kubelet_config, machine_config

MOTD = machine_config("50-motd", "worker", {"/etc/motd": "Welcome\n"})
MAX_PODS = kubelet_config("max-pods", "worker", {"maxPods": 300})
# Nothing in it is wrong by itself. Only a node can show that the script is missing.
DEADLY = machine_config("50-mount-storage", "worker")
_DROPIN = {"name": "20-storage.conf", "contents": "[Service]\nExecStartPre=/usr/local/bin/mount-storage\n"}
DEADLY["spec"]["config"]["systemd"] = {"units": [{"name": "crio.service", "dropins": [_DROPIN]}]}


def roll(lab, *manifests, **options):
    given = {"manifests": list(manifests)} if manifests else {}
    return operate.run("rollout", lab, **{**CONSENT, "soak": 0, **given, **options})


def instructed(lab):
    """The nodes that the product has told to update, in order."""
    return [write.name for write in lab.writes() if write.resource == "nodes" and write.code < 300]
