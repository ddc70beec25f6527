---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Unpause pools that someone else paused
    description:
      - Runs M(unstick.mco.unpause_pools), and leaves its result in C(unpause_pools_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      unpause_pools_after_repair:
        description:
          - A file of your own tasks, which run on the control node after the repair, also one that failed.
          - Falls back to C(mco_after_repair).
        type: path
      unpause_pools_allow_control_plane:
        description:
          - Whether control-plane nodes may be disrupted or have their files touched.
          - Falls back to C(mco_allow_control_plane).
        type: bool
        default: false
      unpause_pools_allow_downtime:
        description:
          - Whether a single-node or two-node control plane may reboot, which takes the API down.
          - Falls back to C(mco_allow_downtime).
        type: bool
        default: false
      unpause_pools_allow_repairs:
        description:
          - V(false) opts the cluster out of repairs. All are held, and nothing is written to it.
          - Falls back to C(mco_allow_repairs).
        type: bool
        default: true
      unpause_pools_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      unpause_pools_approved_plan:
        description:
          - Refuse to write unless the plan has this digest. For a fleet, a map from host to digest.
          - An empty plan and the resumption of an approved run pass. Repairs that are found later are held.
          - Falls back to C(mco_approved_plan).
        type: raw
      unpause_pools_before_repair:
        description:
          - A file of your own tasks, which run on the control node before a repair that is due.
          - Falls back to C(mco_before_repair).
        type: path
      unpause_pools_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      unpause_pools_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      unpause_pools_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      unpause_pools_cluster_id:
        description:
          - Refuse to write unless the ClusterVersion has this C(clusterID). For a fleet, a map from host to id.
          - Falls back to C(mco_cluster_id).
        type: raw
      unpause_pools_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      unpause_pools_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      unpause_pools_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      unpause_pools_fail_on:
        description:
          - The least severity that fails the task. An unreadable cluster fails it too, unless this is V(never).
          - Falls back to C(mco_fail_on).
        type: str
        choices:
          - critical
          - warning
          - never
        default: critical
      unpause_pools_finish_by:
        description:
          - An ISO time with its zone. No node is started that is not expected to be back by then.
          - The pools of the other nodes stay paused, the status is V(progressing), and the next run goes on.
          - Falls back to C(mco_finish_by).
        type: str
      unpause_pools_host:
        description:
          - The URL of the API server. With C(unpause_pools_kubeconfig) or C(unpause_pools_context), it replaces
            that cluster's address.
          - Falls back to C(mco_host).
        type: str
      unpause_pools_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      unpause_pools_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      unpause_pools_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      unpause_pools_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      unpause_pools_max_reboots:
        description:
          - How many node reboots or drains a run may cause, counting the rollouts that it starts or releases.
          - Falls back to C(mco_max_reboots).
        type: int
        default: 0
      unpause_pools_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      unpause_pools_node_time:
        description:
          - Seconds that a node's update is taken to last, until one has been measured in this cluster.
          - By default 900 with a reboot, 300 with only a drain, and 60 with neither.
          - Falls back to C(mco_node_time).
        type: int
      unpause_pools_nodes:
        description:
          - Limit repairs to these nodes. A config repair that would reboot another node is held.
          - Falls back to C(mco_nodes).
        type: list
        elements: str
        default: []
      unpause_pools_only:
        description:
          - Limit repairs to these rule ids or finding ids.
          - Falls back to C(mco_only).
        type: list
        elements: str
        default: []
      unpause_pools_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      unpause_pools_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      unpause_pools_pools:
        description:
          - Limit repairs to these pools. One that would reboot the nodes of another pool is held.
          - Falls back to C(mco_pools).
        type: list
        elements: str
        default: []
      unpause_pools_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      unpause_pools_proxy_headers:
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
      unpause_pools_report_dir:
        description:
          - A folder on the control node for the reports. They are written in check mode and on failure too.
          - Falls back to C(mco_report_dir).
        type: path
      unpause_pools_report_formats:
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
      unpause_pools_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      unpause_pools_settle_timeout:
        description:
          - Seconds to wait for a controller or a daemon to react to a write.
          - Falls back to C(mco_settle_timeout).
        type: int
        default: 600
      unpause_pools_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      unpause_pools_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      unpause_pools_timeout:
        description:
          - Seconds to wait for a rollout that is making progress, before ending with the status V(progressing).
          - Falls back to C(mco_timeout).
        type: int
        default: 3600
      unpause_pools_unpause:
        description:
          - Pools to unpause, although someone else paused them.
          - Falls back to C(mco_unpause).
        type: list
        elements: str
        default: []
      unpause_pools_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      unpause_pools_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
