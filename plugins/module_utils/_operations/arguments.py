"""The options that modules share. Each group has a documentation fragment of the same name."""

from __future__ import annotations

from .._base.options import Options
from .._kube.connection import ALIASES
from .._kube.objects import Json

NAMES: Json = {"type": "list", "elements": "str", "default": []}

CONNECTION: Json = {
    "kubeconfig": {"type": "raw"},
    "context": {"type": "str"},
    "host": {"type": "str"},
    "api_key": {"type": "str", "no_log": True},
    "username": {"type": "str"},
    "password": {"type": "str", "no_log": True},
    "validate_certs": {"type": "bool", "aliases": [ALIASES["validate_certs"]]},
    "ca_cert": {"type": "path", "aliases": [ALIASES["ca_cert"]]},
    "client_cert": {"type": "path", "aliases": [ALIASES["client_cert"]]},
    "client_key": {"type": "path", "aliases": [ALIASES["client_key"]]},
    "proxy": {"type": "str"},
    "no_proxy": {"type": "str"},
    "proxy_headers": {
        "type": "dict",
        "options": {
            "proxy_basic_auth": {"type": "str", "no_log": True},
            "basic_auth": {"type": "str", "no_log": True},
            "user_agent": {"type": "str"},
        },
    },
    "persist_config": {"type": "bool"},
    "impersonate_user": {"type": "str"},
    "impersonate_groups": {"type": "list", "elements": "str"},
    "request_timeout": {"type": "int", "default": 20},
}

SOURCE: Json = {"source": {"type": "path"}}

DIAGNOSIS: Json = {
    "cluster_name": {"type": "str"},
    "ignore": NAMES,
    "stuck_after": {"type": "int", "default": Options.stuck_after},
}

REPORT_FILES: Json = {
    "report_dir": {"type": "path"},
    "report_formats": {
        "type": "list",
        "elements": "str",
        "choices": ["json", "md", "html", "prom", "junit"],
        "default": ["json", "md", "html"],
    },
}
BASELINE: Json = {"baseline": {"type": "path"}}
REPORTING: Json = {
    **REPORT_FILES,
    "fail_on": {"type": "str", "choices": ["critical", "warning", "never"], "default": "critical"},
}

CONSENT: Json = {
    "allow_repairs": {"type": "bool", "default": Options.allow_repairs},
    "max_reboots": {"type": "int", "default": Options.max_reboots},
    "allow_control_plane": {"type": "bool", "default": Options.allow_control_plane},
    "allow_downtime": {"type": "bool", "default": Options.allow_downtime},
    "only": NAMES,
    "pools": NAMES,
    "nodes": NAMES,
}

EXECUTION: Json = {
    "cluster_id": {"type": "raw"},
    "approved_plan": {"type": "raw"},
    "timeout": {"type": "int", "default": Options.timeout},
    "settle_timeout": {"type": "int", "default": Options.settle_timeout},
    "finish_by": {"type": "str"},
    "node_time": {"type": "int"},
}

HOST_ACCESS: Json = {
    "host_access": {"type": "str", "choices": ["auto", "exec", "ssh"], "default": Options.host_access},
    "host_timeout": {"type": "int", "default": Options.host_timeout},
    "ssh_user": {"type": "str", "default": Options.ssh_user},
    "ssh_address": {
        "type": "str",
        "choices": ["InternalIP", "ExternalIP", "InternalDNS", "ExternalDNS", "Hostname", "name"],
        "default": Options.ssh_address,
    },
    "ssh_config": {"type": "path"},
    "ssh_args": {"type": "str"},
}

CHECK_DRIFT: Json = {"check_drift": {"type": "bool", "default": False}, **HOST_ACCESS}

NODE_WORK: Json = {"recheck_after": {"type": "int", "default": Options.recheck_after}, **HOST_ACCESS}

REGISTRY_CHOICES: Json = {
    "registry_keep": {"type": "str", "choices": ["allowed", "blocked"]},
    "registry_allow": NAMES,
}

KUBELET_CHOICES: Json = {"kubelet_overrides": {"type": "dict", "default": {}}}

ORPHAN_CHOICES: Json = {"orphans": {"type": "str", "choices": ["adopt", "delete"], "default": Options.orphans}}

DRIFT_CHOICES: Json = {
    "drift_repair": {"type": "str", "choices": ["restore", "force"], "default": Options.drift_repair}
}

UNCORDON_CHOICES: Json = {"uncordon": NAMES}

REVERT_CHOICES: Json = {"revert": NAMES}

UNPAUSE_CHOICES: Json = {"unpause": NAMES}

DRAIN_CHOICES: Json = {"restart_workloads": NAMES, "delete_pods": NAMES}

CHOICES: Json = {
    **REGISTRY_CHOICES,
    **KUBELET_CHOICES,
    **ORPHAN_CHOICES,
    **DRIFT_CHOICES,
    **UNCORDON_CHOICES,
    **REVERT_CHOICES,
    **UNPAUSE_CHOICES,
    **DRAIN_CHOICES,
}

TRIAGE: Json = {"triage": {"type": "bool", "default": False}}

# What every module that repairs takes, and what remediate takes.
REPAIRING: Json = {**CONNECTION, **SOURCE, **DIAGNOSIS, **REPORTING, **CONSENT, **EXECUTION}
REMEDIATING: Json = {**REPAIRING, **CHOICES, **NODE_WORK, **TRIAGE}
