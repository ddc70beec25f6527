---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Diagnose a cluster or a dump, and report
    description:
      - Runs M(unstick.mco.health_check), and leaves its result in C(health_check_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      health_check_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted or have their files touched.
          - Falls back to C(mco_allow_control_plane).
        type: bool
        default: false
      health_check_allow_downtime:
        description:
          - Whether a single-node or two-node control plane may reboot, which takes the API down.
          - Falls back to C(mco_allow_downtime).
        type: bool
        default: false
      health_check_allow_repairs:
        description:
          - V(false) opts the cluster out of repairs. All are held, and nothing is written to it.
          - Falls back to C(mco_allow_repairs).
        type: bool
        default: true
      health_check_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      health_check_baseline:
        description:
          - A folder of earlier reports on the control node, which may be C(health_check_report_dir).
          - The report then says which findings are new, since when the others stand, and which are resolved.
          - Falls back to C(mco_baseline).
        type: path
      health_check_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      health_check_check_drift:
        description:
          - Whether to compare the nodes' disks with their rendered configs too, as M(unstick.mco.node_drift_info)
            does.
          - Drift that no daemon has reported yet is a warning. A host that cannot be read makes the status V(unknown).
          - Falls back to C(mco_check_drift).
        type: bool
        default: false
      health_check_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      health_check_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      health_check_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      health_check_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      health_check_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      health_check_delete_pods:
        description:
          - Pods to delete although their budget blocks a drain, as C(namespace/name). This causes downtime.
          - Falls back to C(mco_delete_pods).
        type: list
        elements: str
        default: []
      health_check_drift_repair:
        description:
          - V(restore) rewrites drifted files. V(force) uses the daemon's force file, and costs a reboot.
          - Falls back to C(mco_drift_repair).
        type: str
        choices:
          - restore
          - force
        default: restore
      health_check_fail_on:
        description:
          - The least severity that fails the task. An unreadable cluster fails it too, unless this is V(never).
          - Falls back to C(mco_fail_on).
        type: str
        choices:
          - critical
          - warning
          - never
        default: critical
      health_check_host:
        description:
          - The URL of the API server. With C(health_check_kubeconfig) or C(health_check_context), it replaces that
            cluster's address.
          - Falls back to C(mco_host).
        type: str
      health_check_host_access:
        description:
          - How a node's host is reached. V(exec) goes through its machine-config-daemon pod, and V(ssh) uses the
            system's C(ssh) client with the user's own config, agent, bastion and known hosts.
          - V(auto) uses exec where the pod runs and answers, and SSH otherwise.
          - Falls back to C(mco_host_access).
        type: str
        choices:
          - auto
          - exec
          - ssh
        default: auto
      health_check_host_timeout:
        description:
          - Seconds within which each command on a host must end.
          - Falls back to C(mco_host_timeout).
        type: int
        default: 180
      health_check_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      health_check_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      health_check_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      health_check_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      health_check_kubelet_overrides:
        description:
          - Per pool, the values that settle a conflict between the objects to be merged.
          - Falls back to C(mco_kubelet_overrides).
        type: dict
        default: {}
      health_check_max_reboots:
        description:
          - How many node reboots or drains a run may cause, counting the rollouts that it starts or releases.
          - Falls back to C(mco_max_reboots).
        type: int
        default: 0
      health_check_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      health_check_nodes:
        description:
          - Limit repairs to these nodes. A config repair that would reboot another node is held.
          - Falls back to C(mco_nodes).
        type: list
        elements: str
        default: []
      health_check_only:
        description:
          - Limit repairs to these rule ids or finding ids.
          - Falls back to C(mco_only).
        type: list
        elements: str
        default: []
      health_check_orphans:
        description:
          - V(adopt) keeps an orphaned generated config's settings under a new owner, and V(delete) drops them.
          - Falls back to C(mco_orphans).
        type: str
        choices:
          - adopt
          - delete
        default: adopt
      health_check_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      health_check_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      health_check_pools:
        description:
          - Limit repairs to these pools. One that would reboot the nodes of another pool is held.
          - Falls back to C(mco_pools).
        type: list
        elements: str
        default: []
      health_check_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      health_check_proxy_headers:
        description:
          - Headers for the proxy.
          - Falls back to C(mco_proxy_headers).
        type: dict
        options:
          proxy_basic_auth:
            description: C(user:password) for the C(Proxy-Authorization) header.
            type: str
            no_log: true
          basic_auth:
            description: C(user:password) for the C(Authorization) header.
            type: str
            no_log: true
          user_agent:
            description: The C(User-Agent) header.
            type: str
      health_check_registry_allow:
        description:
          - Entries to add to a surviving allow-list. A held repair names those that it needs.
          - Falls back to C(mco_registry_allow).
        type: list
        elements: str
        default: []
      health_check_registry_keep:
        description:
          - The list that survives where the Image config has both C(allowedRegistries) and C(blockedRegistries).
          - Falls back to C(mco_registry_keep).
        type: str
        choices:
          - allowed
          - blocked
      health_check_report_dir:
        description:
          - A folder on the control node for the reports. They are written in check mode and on failure too.
          - Falls back to C(mco_report_dir).
        type: path
      health_check_report_formats:
        description:
          - The formats of the reports.
          - V(prom) is a text file for Prometheus' node exporter, and V(junit) is for pipelines.
          - Falls back to C(mco_report_formats).
        type: list
        elements: str
        choices:
          - json
          - md
          - html
          - prom
          - junit
        default:
          - json
          - md
          - html
      health_check_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      health_check_restart_workloads:
        description:
          - Deployments to move off a draining node by a rolling restart, as C(namespace/name).
          - Falls back to C(mco_restart_workloads).
        type: list
        elements: str
        default: []
      health_check_revert:
        description:
          - The objects whose harmful change is to be taken back, as C(Kind/name). A finding must blame each.
          - Falls back to C(mco_revert).
        type: list
        elements: str
        default: []
      health_check_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      health_check_ssh_address:
        description:
          - Which of the Node's addresses C(ssh) is given. V(name) is the Node's name.
          - Falls back to C(mco_ssh_address).
        type: str
        choices:
          - InternalIP
          - ExternalIP
          - InternalDNS
          - ExternalDNS
          - Hostname
          - name
        default: InternalIP
      health_check_ssh_args:
        description:
          - Further arguments for C(ssh), such as C(-J bastion.example.com -i ~/.ssh/cluster).
          - Falls back to C(mco_ssh_args).
        type: str
      health_check_ssh_config:
        description:
          - An SSH config file to use in place of the user's own.
          - Falls back to C(mco_ssh_config).
        type: path
      health_check_ssh_user:
        description:
          - The user on the nodes. It needs C(sudo) without a password.
          - Falls back to C(mco_ssh_user).
        type: str
        default: core
      health_check_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      health_check_uncordon:
        description:
          - Nodes to uncordon although the Machine Config Operator did not cordon them.
          - Falls back to C(mco_uncordon).
        type: list
        elements: str
        default: []
      health_check_unpause:
        description:
          - Pools to unpause, although someone else paused them.
          - Falls back to C(mco_unpause).
        type: list
        elements: str
        default: []
      health_check_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      health_check_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
      health_check_webhook:
        description:
          - A URL that gets one JSON message, in Slack's format, when findings have come or gone. It is never shown.
          - The health checks must have had a C(health_check_baseline). Nothing is sent in check mode, or for other
            modules' results.
          - Falls back to C(mco_webhook).
        type: str
        no_log: true
