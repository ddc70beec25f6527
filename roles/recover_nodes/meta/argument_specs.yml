---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Recover stuck nodes, each with the least disruptive cure
    description:
      - Runs M(unstick.mco.recover_nodes), and leaves its result in C(recover_nodes_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      recover_nodes_after_repair:
        description:
          - A file of your own tasks, which run on the control node after the repair, also one that failed.
          - Falls back to C(mco_after_repair).
        type: path
      recover_nodes_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted or have their files touched.
          - Falls back to C(mco_allow_control_plane).
        type: bool
        default: false
      recover_nodes_allow_downtime:
        description:
          - Whether a single-node or two-node control plane may reboot, which takes the API down.
          - Falls back to C(mco_allow_downtime).
        type: bool
        default: false
      recover_nodes_allow_repairs:
        description:
          - V(false) opts the cluster out of repairs. All are held, and nothing is written to it.
          - Falls back to C(mco_allow_repairs).
        type: bool
        default: true
      recover_nodes_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      recover_nodes_approved_plan:
        description:
          - Refuse to write unless the plan has this digest. For a fleet, a map from host to digest.
          - An empty plan and the resumption of an approved run pass. Repairs that are found later are held.
          - Falls back to C(mco_approved_plan).
        type: raw
      recover_nodes_before_repair:
        description:
          - A file of your own tasks, which run on the control node before a repair that is due.
          - Falls back to C(mco_before_repair).
        type: path
      recover_nodes_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      recover_nodes_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      recover_nodes_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      recover_nodes_cluster_id:
        description:
          - Refuse to write unless the ClusterVersion has this C(clusterID). For a fleet, a map from host to id.
          - Falls back to C(mco_cluster_id).
        type: raw
      recover_nodes_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      recover_nodes_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      recover_nodes_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      recover_nodes_drift_repair:
        description:
          - V(restore) rewrites drifted files. V(force) uses the daemon's force file, and costs a reboot.
          - Falls back to C(mco_drift_repair).
        type: str
        choices:
          - restore
          - force
        default: restore
      recover_nodes_fail_on:
        description:
          - The least severity that fails the task. An unreadable cluster fails it too, unless this is V(never).
          - Falls back to C(mco_fail_on).
        type: str
        choices:
          - critical
          - warning
          - never
        default: critical
      recover_nodes_finish_by:
        description:
          - An ISO time with its zone. No node is started that is not expected to be back by then.
          - The pools of the other nodes stay paused, the status is V(progressing), and the next run goes on.
          - Falls back to C(mco_finish_by).
        type: str
      recover_nodes_host:
        description:
          - The URL of the API server. With C(recover_nodes_kubeconfig) or C(recover_nodes_context), it replaces
            that cluster's address.
          - Falls back to C(mco_host).
        type: str
      recover_nodes_host_access:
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
      recover_nodes_host_timeout:
        description:
          - Seconds within which each command on a host must end.
          - Falls back to C(mco_host_timeout).
        type: int
        default: 180
      recover_nodes_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      recover_nodes_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      recover_nodes_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      recover_nodes_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      recover_nodes_max_reboots:
        description:
          - How many node reboots or drains a run may cause, counting the rollouts that it starts or releases.
          - Falls back to C(mco_max_reboots).
        type: int
        default: 0
      recover_nodes_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      recover_nodes_node_time:
        description:
          - Seconds that a node's update is taken to last, until one has been measured in this cluster.
          - By default 900 with a reboot, 300 with only a drain, and 60 with neither.
          - Falls back to C(mco_node_time).
        type: int
      recover_nodes_nodes:
        description:
          - Limit repairs to these nodes. A config repair that would reboot another node is held.
          - Falls back to C(mco_nodes).
        type: list
        elements: str
        default: []
      recover_nodes_only:
        description:
          - Limit repairs to these rule ids or finding ids.
          - Falls back to C(mco_only).
        type: list
        elements: str
        default: []
      recover_nodes_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      recover_nodes_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      recover_nodes_pools:
        description:
          - Limit repairs to these pools. One that would reboot the nodes of another pool is held.
          - Falls back to C(mco_pools).
        type: list
        elements: str
        default: []
      recover_nodes_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      recover_nodes_proxy_headers:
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
      recover_nodes_recheck_after:
        description:
          - Seconds for which a restored file must stay restored, and an uncordoned node uncordoned.
          - Falls back to C(mco_recheck_after).
        type: int
        default: 10
      recover_nodes_report_dir:
        description:
          - A folder on the control node for the reports. They are written in check mode and on failure too.
          - Falls back to C(mco_report_dir).
        type: path
      recover_nodes_report_formats:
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
      recover_nodes_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      recover_nodes_settle_timeout:
        description:
          - Seconds to wait for a controller or a daemon to react to a write.
          - Falls back to C(mco_settle_timeout).
        type: int
        default: 600
      recover_nodes_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      recover_nodes_ssh_address:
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
      recover_nodes_ssh_args:
        description:
          - Further arguments for C(ssh), such as C(-J bastion.example.com -i ~/.ssh/cluster).
          - Falls back to C(mco_ssh_args).
        type: str
      recover_nodes_ssh_config:
        description:
          - An SSH config file to use in place of the user's own.
          - Falls back to C(mco_ssh_config).
        type: path
      recover_nodes_ssh_user:
        description:
          - The user on the nodes. It needs C(sudo) without a password.
          - Falls back to C(mco_ssh_user).
        type: str
        default: core
      recover_nodes_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      recover_nodes_timeout:
        description:
          - Seconds to wait for a rollout that is making progress, before ending with the status V(progressing).
          - Falls back to C(mco_timeout).
        type: int
        default: 3600
      recover_nodes_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      recover_nodes_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
