---
minor_changes:
  - The proxy may speak ``https`` or ``socks5``, for API requests and for commands on nodes alike.
  - The requirements name ``urllib3``, ``websocket-client``, ``PySocks`` and, below Python 3.11, ``tomli``.
bugfixes:
  - With several files in ``KUBECONFIG``, the first one that sets ``current-context`` chooses the cluster, as in ``oc``.
    With kubernetes 30.1 and later the last one did, so a run could repair another cluster. Empty files are accepted.
  - The options ``host``, ``ca_cert``, ``client_cert``, ``validate_certs`` and ``proxy`` hold for every request. A
    kubeconfig with a token used to overwrite them after the first.
  - A user and password in a proxy's URL are sent. The kubeconfig's ``proxy-url``, ``HTTPS_PROXY`` and ``NO_PROXY`` work as
    in ``oc`` with every version of the kubernetes package.
  - A kubeconfig's ``as``, ``as-uid``, ``as-groups`` and ``as-user-extra`` are sent, so a read-only context stays read-only.
  - A kubeconfig's token is sent with kubernetes 36.0.0, and a ``tokenFile`` may end in a newline.
  - A credential plugin runs again only when its credential has expired or was refused.
  - Without a CA in the options or the kubeconfig, the system's trust store is used, with ``SSL_CERT_FILE`` and
    ``SSL_CERT_DIR``, in place of certifi's.
  - As in ``oc``, ``ca_cert`` overrides a kubeconfig's ``insecure-skip-tls-verify``, and ``host`` drops its
    ``tls-server-name``. A quoted ``"false"`` in ``insecure-skip-tls-verify`` is refused; it used to turn verification off.
