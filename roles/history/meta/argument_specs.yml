---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Tell why nodes rebooted, rollout by rollout
    description:
      - Runs M(unstick.mco.history_info), and leaves its result in C(history_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      history_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      history_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      history_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      history_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      history_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      history_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      history_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      history_host:
        description:
          - The URL of the API server. With C(history_kubeconfig) or C(history_context), it replaces that cluster's
            address.
          - Falls back to C(mco_host).
        type: str
      history_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      history_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      history_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      history_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      history_most_rollouts:
        description:
          - How many of each pool's latest rollouts to tell. Each costs the read of one rendered config.
          - Falls back to C(mco_most_rollouts).
        type: int
        default: 20
      history_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      history_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      history_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      history_pools:
        description:
          - The pools to tell of. All by default.
          - Falls back to C(mco_pools).
        type: list
        elements: str
        default: []
      history_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      history_proxy_headers:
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
      history_report_dir:
        description:
          - A folder on the control node for the reports.
          - Falls back to C(mco_report_dir).
        type: path
      history_report_formats:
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
      history_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      history_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      history_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      history_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      history_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
