"""Inventories of lab clusters, and the reports that runs on them leave."""

import json

from tests.integration.calls import playbook
from tests.schemas import valid
from unstick_mco_lab import rbac

SMALL = {"master": 1, "worker": 1}


def member(lab, tier=rbac.REPAIR_API, **variables):
    return {"mco_kubeconfig": str(lab.tier_kubeconfigs[tier]), "mco_settle_timeout": 90, **variables}


def inventory(folder, hosts):
    (folder / "hosts.json").write_text(json.dumps({"mco_clusters": {"hosts": hosts}}))
    return folder / "hosts.json"


def run(name, folder, hosts, *arguments, **environment):
    """The finished playbook, and each cluster's summary in the fleet's report."""
    arguments = ("-i", inventory(folder, hosts), "-e", "mco_report_dir=out", *arguments)
    finished = playbook(f"unstick.mco.{name}", *arguments, cwd=folder, **environment)
    print(finished.stdout)
    return finished, summaries(folder / "out")


def summaries(folder):
    fleet = valid(json.loads((folder / "fleet" / "index.json").read_text()), "fleet")
    return {cluster["cluster"]: cluster for cluster in fleet["clusters"]}


def column(clusters, key):
    return {name: cluster[key] for name, cluster in clusters.items()}


def awx_credential(lab, user):
    """What AWX's bearer-token credential puts in a job's environment."""
    return {
        "K8S_AUTH_HOST": lab.plane.server,
        "K8S_AUTH_API_KEY": lab.plane.tokens[user],
        "K8S_AUTH_VERIFY_SSL": "True",
        "K8S_AUTH_SSL_CA_CERT": str(lab.plane.ca_file),
    }
