---
# Written from the module's documentation by: python -m tests.unit.role_specs
argument_specs:
  main:
    short_description: Judge a change before it is applied, or readiness to upgrade
    description:
      - Runs M(unstick.mco.preflight), and leaves its result in C(preflight_result), also when it fails.
      - A blank value means unset. Text works for any type.
    options:
      preflight_allow_unjudged:
        description:
          - Pass although an input that may change the nodes could not be opened, such as a Helm chart.
          - Falls back to C(mco_allow_unjudged).
        type: bool
        default: false
      preflight_api_key:
        description:
          - A bearer token.
          - Falls back to C(mco_api_key).
        type: str
        no_log: true
      preflight_ca_cert:
        description:
          - The path of the CA bundle that signed the API server's certificate.
          - Without this or a CA in the kubeconfig, the system's trust store is used.
          - Falls back to C(mco_ca_cert).
        type: path
      preflight_check_drift:
        description:
          - Whether to compare the nodes' disks with their rendered configs too, as M(unstick.mco.node_drift_info)
            does.
          - Drift that no daemon has reported yet is a warning. A host that cannot be read makes the status V(unknown).
          - Falls back to C(mco_check_drift).
        type: bool
        default: false
      preflight_client_cert:
        description:
          - The path of a client certificate.
          - Falls back to C(mco_client_cert).
        type: path
      preflight_client_key:
        description:
          - The path of the client certificate's key.
          - Falls back to C(mco_client_key).
        type: path
      preflight_cluster_name:
        description:
          - The cluster's name in reports and in maps by host. The inventory host's name by default.
          - Falls back to C(mco_cluster_name).
        type: str
      preflight_context:
        description:
          - The kubeconfig's context to use.
          - Falls back to C(mco_context).
        type: str
      preflight_delegate_to:
        description:
          - The host that does the work, such as a bastion.
          - Falls back to C(mco_delegate_to).
        type: str
        default: localhost
      preflight_deletions:
        description:
          - What is to be deleted first. It takes the forms of C(preflight_manifests), and C(Kind/name).
          - Falls back to C(mco_deletions).
        type: raw
      preflight_fail_on:
        description:
          - The least severity that fails the task. What cannot be judged fails it too, unless this is V(never).
          - Falls back to C(mco_fail_on).
        type: str
        choices:
          - critical
          - warning
          - never
        default: warning
      preflight_host:
        description:
          - The URL of the API server. With C(preflight_kubeconfig) or C(preflight_context), it replaces that cluster's
            address.
          - Falls back to C(mco_host).
        type: str
      preflight_host_access:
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
      preflight_host_timeout:
        description:
          - Seconds within which each command on a host must end.
          - Falls back to C(mco_host_timeout).
        type: int
        default: 180
      preflight_ignore:
        description:
          - Rule ids or finding ids that are reported, but neither repaired nor counted.
          - Falls back to C(mco_ignore).
        type: list
        elements: str
        default: []
      preflight_impersonate_groups:
        description:
          - The groups to act as, in place of the kubeconfig's C(as-groups).
          - Falls back to C(mco_impersonate_groups).
        type: list
        elements: str
      preflight_impersonate_user:
        description:
          - The user to act as, in place of the kubeconfig's C(as).
          - Falls back to C(mco_impersonate_user).
        type: str
      preflight_kubeconfig:
        description:
          - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged
            as C(oc) merges them.
          - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
          - Falls back to C(mco_kubeconfig).
        type: raw
      preflight_manifests:
        description:
          - What is to be applied, as one item or a list. Each is a file or folder on the control node, an object,
            or YAML text.
          - 'A manifest with C(state: absent) or C($patch: delete) at its top level is a deletion.'
          - MachineConfig, KubeletConfig, ContainerRuntimeConfig, MachineConfigPool, Image, Proxy, the mirror sets,
            MachineConfiguration and Node are judged. Other kinds are listed in the report.
          - A Kustomize folder is built by C(kustomize), C(oc) or C(kubectl), and a Butane source by C(butane).
            ACM policies, Templates, SyncSets and ConfigMaps are unwrapped.
          - A path that does not exist, or yields no manifest, is an error.
          - Falls back to C(mco_manifests).
        type: raw
      preflight_no_proxy:
        description:
          - Hosts, domains and networks to reach without the proxy, separated by commas.
          - Falls back to C(mco_no_proxy).
        type: str
      preflight_password:
        description:
          - The password for HTTP basic authentication.
          - Falls back to C(mco_password).
        type: str
        no_log: true
      preflight_persist_config:
        description:
          - Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
          - Falls back to C(mco_persist_config).
        type: bool
      preflight_proxy:
        description:
          - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
          - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
          - Falls back to C(mco_proxy).
        type: str
      preflight_proxy_headers:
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
      preflight_reject_control_plane:
        description:
          - Reject a change that drains or reboots a node of the control plane.
          - Falls back to C(mco_reject_control_plane).
        type: bool
        default: false
      preflight_reject_reboots_over:
        description:
          - Reject a change that drains or reboots more nodes than this. By default there is no limit.
          - Falls back to C(mco_reject_reboots_over).
        type: int
      preflight_report_dir:
        description:
          - A folder on the control node for the reports. They are written on failure too.
          - Falls back to C(mco_report_dir).
        type: path
      preflight_report_formats:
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
      preflight_request_timeout:
        description:
          - Seconds within which each request must be answered in full.
          - Falls back to C(mco_request_timeout).
        type: int
        default: 20
      preflight_source:
        description:
          - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output
            of C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
          - A dump is only diagnosed. Modules that write refuse to run while this is set.
          - Falls back to C(mco_source).
        type: path
      preflight_ssh_address:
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
      preflight_ssh_args:
        description:
          - Further arguments for C(ssh), such as C(-J bastion.example.com -i ~/.ssh/cluster).
          - Falls back to C(mco_ssh_args).
        type: str
      preflight_ssh_config:
        description:
          - An SSH config file to use in place of the user's own.
          - Falls back to C(mco_ssh_config).
        type: path
      preflight_ssh_user:
        description:
          - The user on the nodes. It needs C(sudo) without a password.
          - Falls back to C(mco_ssh_user).
        type: str
        default: core
      preflight_stuck_after:
        description:
          - Seconds without progress before a working or rebooting node counts as stuck.
          - Falls back to C(mco_stuck_after).
        type: int
        default: 1800
      preflight_target_version:
        description:
          - The release that an upgrade is to reach, such as V(4.21). What would stop it on the way is then reported.
          - With C(preflight_manifests), that is judged for the cluster as it would be after them.
          - Falls back to C(mco_target_version).
        type: str
      preflight_username:
        description:
          - The user for HTTP basic authentication.
          - Falls back to C(mco_username).
        type: str
      preflight_validate_certs:
        description:
          - Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
          - Falls back to C(mco_validate_certs).
        type: bool
