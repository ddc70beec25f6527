"""Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The path of a kubeconfig, or its contents as a dictionary. Several paths joined by colons are merged as C(oc)
        merges them.
      - If nothing names a cluster, E(KUBECONFIG) is used, then C(~/.kube/config), then the pod's service account.
    type: raw
  context:
    description: The kubeconfig's context to use.
    type: str
  host:
    description: The URL of the API server. With O(kubeconfig) or O(context), it replaces that cluster's address.
    type: str
  api_key:
    description: A bearer token.
    type: str
  username:
    description: The user for HTTP basic authentication.
    type: str
  password:
    description: The password for HTTP basic authentication.
    type: str
  validate_certs:
    description: Whether to verify the API server's certificate. It is verified unless this or the kubeconfig says no.
    type: bool
    aliases: [verify_ssl]
  ca_cert:
    description:
      - The path of the CA bundle that signed the API server's certificate.
      - Without this or a CA in the kubeconfig, the system's trust store is used.
    type: path
    aliases: [ssl_ca_cert]
  client_cert:
    description: The path of a client certificate.
    type: path
    aliases: [cert_file]
  client_key:
    description: The path of the client certificate's key.
    type: path
    aliases: [key_file]
  proxy:
    description:
      - The URL of an C(http), C(https) or C(socks5) proxy on the way to the API server. It may hold credentials.
      - Without this, the kubeconfig's C(proxy-url) is used, then E(HTTPS_PROXY) and E(NO_PROXY).
    type: str
  no_proxy:
    description: Hosts, domains and networks to reach without the proxy, separated by commas.
    type: str
  proxy_headers:
    description: Headers for the proxy.
    type: dict
    suboptions:
      proxy_basic_auth:
        description: C(user:password) for the C(Proxy-Authorization) header.
        type: str
      basic_auth:
        description: C(user:password) for the C(Authorization) header.
        type: str
      user_agent:
        description: The C(User-Agent) header.
        type: str
  persist_config:
    description: Whether an C(auth-provider)'s refreshed token is written back to the kubeconfig.
    type: bool
  impersonate_user:
    description: The user to act as, in place of the kubeconfig's C(as).
    type: str
  impersonate_groups:
    description: The groups to act as, in place of the kubeconfig's C(as-groups).
    type: list
    elements: str
  request_timeout:
    description: Seconds within which each request must be answered in full.
    type: int
    default: 20
requirements:
  - kubernetes >= 28.1.0
  - PyYAML >= 5.4
  - urllib3 >= 1.26
  - websocket-client, to reach nodes through their daemon pods
  - PySocks, only for a C(socks5) proxy
  - tomli, below Python 3.11
notes:
  - Every option falls back to the variable of the same name with the prefix C(mco_). A blank value means unset.
  - Connection options then fall back to the C(K8S_AUTH_*) environment variables of kubernetes.core. A task or host that
    names its own cluster never gets the address, token or TLS settings that a weaker source states for another.
"""

    SOURCE = r"""
options:
  source:
    description:
      - A dump to read instead of a cluster, as a file, folder or archive. It may be a must-gather, the output of
        C(oc adm inspect), an Insights archive, or files saved from C(oc get -o yaml) or C(-o json).
      - A dump is only diagnosed. Modules that write refuse to run while this is set.
    type: path
"""
