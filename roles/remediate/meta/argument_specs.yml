---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Repair a stuck Machine Config Operator
    description:
      - Runs M(unstick.mco.remediate), and leaves its result in C(remediate_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      remediate_after_repair:
        description:
          - A file of your own tasks, which run on the control node after the repair, also one that failed.
          - Falls back to C(mco_after_repair).
        type: path
      remediate_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted or have their files touched.
          - Falls back to C(mco_allow_control_plane).
        type: bool
        default: false
      remediate_allow_downtime:
        description:
          - Whether a single-node or two-node control plane may reboot, which takes the API down.
          - Falls back to C(mco_allow_downtime).
        type: bool
        default: false
      remediate_allow_repairs:
        description:
          - V(false) opts the cluster out of repairs. All are held, and nothing is written to it.
          - Falls back to C(mco_allow_repairs).
        type: bool
        default: true
      remediate_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      remediate_approved_plan:
        description:
          - Refuse to write unless the plan has this digest. For a fleet, a map from host to digest.
          - An empty plan and the resumption of an approved run pass. Repairs that are found later are held.
          - Falls back to C(mco_approved_plan).
        type: raw
      remediate_before_repair:
        description:
          - A file of your own tasks, which run on the control node before a repair that is due.
          - Falls back to C(mco_before_repair).
        type: path
      remediate_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      remediate_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      remediate_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      remediate_cluster_id:
        description:
          - Refuse to write unless the ClusterVersion has this C(clusterID). For a fleet, a map from host to id.
          - Falls back to C(mco_cluster_id).
        type: raw
      remediate_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      remediate_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      remediate_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      remediate_delete_pods:
        description:
          - Pods to delete although their budget blocks a drain, as C(namespace/name). This causes downtime.
          - Falls back to C(mco_delete_pods).
        type: list
        elements: str
        default: []
      remediate_drift_repair:
        description:
          - V(restore) rewrites drifted files. V(force) uses the daemon's force file, and costs a reboot.
          - Falls back to C(mco_drift_repair).
        type: str
        choices:
          - restore
          - force
        default: restore
      remediate_fail_on:
        description:
          - The least severity that fails the task. An unreadable cluster fails it too, unless this is V(never).
          - Falls back to C(mco_fail_on).
        type: str
        choices:
          - critical
          - warning
          - never
        default: critical
      remediate_finish_by:
        description:
          - An ISO time with its zone. No node is started that is not expected to be back by then.
          - The pools of the other nodes stay paused, the status is V(progressing), and the next run goes on.
          - Falls back to C(mco_finish_by).
        type: str
      remediate_host:
        description:
          - The URL of the API server. With C(remediate_kubeconfig) or C(remediate_context), it replaces that cluster's
            address.
          - Falls back to C(mco_host).
        type: str
      remediate_host_access:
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
      remediate_host_timeout:
        description:
          - Seconds within which each command on a host must end.
          - Falls back to C(mco_host_timeout).
        type: int
        default: 180
      remediate_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      remediate_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      remediate_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      remediate_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      remediate_kubelet_overrides:
        description:
          - Per pool, the values that settle a conflict between the objects to be merged.
          - Falls back to C(mco_kubelet_overrides).
        type: dict
        default: {}
      remediate_max_reboots:
        description:
          - How many node reboots or drains a run may cause, counting the rollouts that it starts or releases.
          - Falls back to C(mco_max_reboots).
        type: int
        default: 0
      remediate_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      remediate_node_time:
        description:
          - Seconds that a node's update is taken to last, until one has been measured in this cluster.
          - By default 900 with a reboot, 300 with only a drain, and 60 with neither.
          - Falls back to C(mco_node_time).
        type: int
      remediate_nodes:
        description:
          - Limit repairs to these nodes. A config repair that would reboot another node is held.
          - Falls back to C(mco_nodes).
        type: list
        elements: str
        default: []
      remediate_only:
        description:
          - Limit repairs to these rule ids or finding ids.
          - Falls back to C(mco_only).
        type: list
        elements: str
        default: []
      remediate_orphans:
        description:
          - V(adopt) keeps an orphaned generated config's settings under a new owner, and V(delete) drops them.
          - Falls back to C(mco_orphans).
        type: str
        choices:
          - adopt
          - delete
        default: adopt
      remediate_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      remediate_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      remediate_pools:
        description:
          - Limit repairs to these pools. One that would reboot the nodes of another pool is held.
          - Falls back to C(mco_pools).
        type: list
        elements: str
        default: []
      remediate_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      remediate_proxy_headers:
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
      remediate_recheck_after:
        description:
          - Seconds for which a restored file must stay restored, and an uncordoned node uncordoned.
          - Falls back to C(mco_recheck_after).
        type: int
        default: 10
      remediate_registry_allow:
        description:
          - Entries to add to a surviving allow-list. A held repair names those that it needs.
          - Falls back to C(mco_registry_allow).
        type: list
        elements: str
        default: []
      remediate_registry_keep:
        description:
          - The list that survives where the Image config has both C(allowedRegistries) and C(blockedRegistries).
          - Falls back to C(mco_registry_keep).
        type: str
        choices:
          - allowed
          - blocked
      remediate_report_dir:
        description:
          - A folder on the control node for the reports. They are written in check mode and on failure too.
          - Falls back to C(mco_report_dir).
        type: path
      remediate_report_formats:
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
      remediate_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      remediate_restart_workloads:
        description:
          - Deployments to move off a draining node by a rolling restart, as C(namespace/name).
          - Falls back to C(mco_restart_workloads).
        type: list
        elements: str
        default: []
      remediate_revert:
        description:
          - The objects whose harmful change is to be taken back, as C(Kind/name). A finding must blame each.
          - Falls back to C(mco_revert).
        type: list
        elements: str
        default: []
      remediate_settle_timeout:
        description:
          - Seconds to wait for a controller or a daemon to react to a write.
          - Falls back to C(mco_settle_timeout).
        type: int
        default: 600
      remediate_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      remediate_ssh_address:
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
      remediate_ssh_args:
        description:
          - Further arguments for C(ssh), such as C(-J bastion.example.com -i ~/.ssh/cluster).
          - Falls back to C(mco_ssh_args).
        type: str
      remediate_ssh_config:
        description:
          - An SSH config file to use in place of the user's own.
          - Falls back to C(mco_ssh_config).
        type: path
      remediate_ssh_user:
        description:
          - The user on the nodes. It needs C(sudo) without a password.
          - Falls back to C(mco_ssh_user).
        type: str
        default: core
      remediate_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      remediate_timeout:
        description:
          - Seconds to wait for a rollout that is making progress, before ending with the status V(progressing).
          - Falls back to C(mco_timeout).
        type: int
        default: 3600
      remediate_triage:
        description:
          - Write nothing, and only find out whether a repair is due.
          - A cluster that is not due is judged by C(remediate_fail_on) at once.
        type: bool
        default: false
      remediate_uncordon:
        description:
          - Nodes to uncordon although the Machine Config Operator did not cordon them.
          - Falls back to C(mco_uncordon).
        type: list
        elements: str
        default: []
      remediate_unpause:
        description:
          - Pools to unpause, although someone else paused them.
          - Falls back to C(mco_unpause).
        type: list
        elements: str
        default: []
      remediate_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      remediate_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
  triage:
    short_description: Read every cluster, write to none, and order the waves
    description:
      - Runs M(unstick.mco.remediate), and leaves its result in C(remediate_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      remediate_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted or have their files touched.
          - Falls back to C(mco_allow_control_plane).
        type: bool
        default: false
      remediate_allow_downtime:
        description:
          - Whether a single-node or two-node control plane may reboot, which takes the API down.
          - Falls back to C(mco_allow_downtime).
        type: bool
        default: false
      remediate_allow_repairs:
        description:
          - V(false) opts the cluster out of repairs. All are held, and nothing is written to it.
          - Falls back to C(mco_allow_repairs).
        type: bool
        default: true
      remediate_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      remediate_approved_plan:
        description:
          - Refuse to write unless the plan has this digest. For a fleet, a map from host to digest.
          - An empty plan and the resumption of an approved run pass. Repairs that are found later are held.
          - Falls back to C(mco_approved_plan).
        type: raw
      remediate_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      remediate_canaries:
        description:
          - Hosts that go first, one at a time. If none of them is due, the first host that is due takes the part.
          - Falls back to C(mco_canaries).
        type: list
        elements: str
        default: []
      remediate_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      remediate_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      remediate_cluster_id:
        description:
          - Refuse to write unless the ClusterVersion has this C(clusterID). For a fleet, a map from host to id.
          - Falls back to C(mco_cluster_id).
        type: raw
      remediate_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      remediate_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      remediate_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      remediate_delete_pods:
        description:
          - Pods to delete although their budget blocks a drain, as C(namespace/name). This causes downtime.
          - Falls back to C(mco_delete_pods).
        type: list
        elements: str
        default: []
      remediate_drift_repair:
        description:
          - V(restore) rewrites drifted files. V(force) uses the daemon's force file, and costs a reboot.
          - Falls back to C(mco_drift_repair).
        type: str
        choices:
          - restore
          - force
        default: restore
      remediate_fail_on:
        description:
          - The least severity that fails the task. An unreadable cluster fails it too, unless this is V(never).
          - Falls back to C(mco_fail_on).
        type: str
        choices:
          - critical
          - warning
          - never
        default: critical
      remediate_finish_by:
        description:
          - An ISO time with its zone. No node is started that is not expected to be back by then.
          - The pools of the other nodes stay paused, the status is V(progressing), and the next run goes on.
          - Falls back to C(mco_finish_by).
        type: str
      remediate_host:
        description:
          - The URL of the API server. With C(remediate_kubeconfig) or C(remediate_context), it replaces that cluster's
            address.
          - Falls back to C(mco_host).
        type: str
      remediate_host_access:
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
      remediate_host_timeout:
        description:
          - Seconds within which each command on a host must end.
          - Falls back to C(mco_host_timeout).
        type: int
        default: 180
      remediate_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      remediate_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      remediate_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      remediate_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      remediate_kubelet_overrides:
        description:
          - Per pool, the values that settle a conflict between the objects to be merged.
          - Falls back to C(mco_kubelet_overrides).
        type: dict
        default: {}
      remediate_max_reboots:
        description:
          - How many node reboots or drains a run may cause, counting the rollouts that it starts or releases.
          - Falls back to C(mco_max_reboots).
        type: int
        default: 0
      remediate_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      remediate_node_time:
        description:
          - Seconds that a node's update is taken to last, until one has been measured in this cluster.
          - By default 900 with a reboot, 300 with only a drain, and 60 with neither.
          - Falls back to C(mco_node_time).
        type: int
      remediate_nodes:
        description:
          - Limit repairs to these nodes. A config repair that would reboot another node is held.
          - Falls back to C(mco_nodes).
        type: list
        elements: str
        default: []
      remediate_only:
        description:
          - Limit repairs to these rule ids or finding ids.
          - Falls back to C(mco_only).
        type: list
        elements: str
        default: []
      remediate_orphans:
        description:
          - V(adopt) keeps an orphaned generated config's settings under a new owner, and V(delete) drops them.
          - Falls back to C(mco_orphans).
        type: str
        choices:
          - adopt
          - delete
        default: adopt
      remediate_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      remediate_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      remediate_pools:
        description:
          - Limit repairs to these pools. One that would reboot the nodes of another pool is held.
          - Falls back to C(mco_pools).
        type: list
        elements: str
        default: []
      remediate_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      remediate_proxy_headers:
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
      remediate_recheck_after:
        description:
          - Seconds for which a restored file must stay restored, and an uncordoned node uncordoned.
          - Falls back to C(mco_recheck_after).
        type: int
        default: 10
      remediate_registry_allow:
        description:
          - Entries to add to a surviving allow-list. A held repair names those that it needs.
          - Falls back to C(mco_registry_allow).
        type: list
        elements: str
        default: []
      remediate_registry_keep:
        description:
          - The list that survives where the Image config has both C(allowedRegistries) and C(blockedRegistries).
          - Falls back to C(mco_registry_keep).
        type: str
        choices:
          - allowed
          - blocked
      remediate_report_dir:
        description:
          - A folder on the control node for the reports. They are written in check mode and on failure too.
          - Falls back to C(mco_report_dir).
        type: path
      remediate_report_formats:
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
      remediate_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      remediate_restart_workloads:
        description:
          - Deployments to move off a draining node by a rolling restart, as C(namespace/name).
          - Falls back to C(mco_restart_workloads).
        type: list
        elements: str
        default: []
      remediate_revert:
        description:
          - The objects whose harmful change is to be taken back, as C(Kind/name). A finding must blame each.
          - Falls back to C(mco_revert).
        type: list
        elements: str
        default: []
      remediate_settle_timeout:
        description:
          - Seconds to wait for a controller or a daemon to react to a write.
          - Falls back to C(mco_settle_timeout).
        type: int
        default: 600
      remediate_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      remediate_ssh_address:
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
      remediate_ssh_args:
        description:
          - Further arguments for C(ssh), such as C(-J bastion.example.com -i ~/.ssh/cluster).
          - Falls back to C(mco_ssh_args).
        type: str
      remediate_ssh_config:
        description:
          - An SSH config file to use in place of the user's own.
          - Falls back to C(mco_ssh_config).
        type: path
      remediate_ssh_user:
        description:
          - The user on the nodes. It needs C(sudo) without a password.
          - Falls back to C(mco_ssh_user).
        type: str
        default: core
      remediate_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      remediate_timeout:
        description:
          - Seconds to wait for a rollout that is making progress, before ending with the status V(progressing).
          - Falls back to C(mco_timeout).
        type: int
        default: 3600
      remediate_uncordon:
        description:
          - Nodes to uncordon although the Machine Config Operator did not cordon them.
          - Falls back to C(mco_uncordon).
        type: list
        elements: str
        default: []
      remediate_unpause:
        description:
          - Pools to unpause, although someone else paused them.
          - Falls back to C(mco_unpause).
        type: list
        elements: str
        default: []
      remediate_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      remediate_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
      remediate_wave_size:
        description:
          - How many clusters are repaired at once after the canaries.
          - Falls back to C(mco_wave_size).
        type: int
        default: 5
