"""A real etcd and kube-apiserver on loopback."""

from __future__ import annotations

import base64
import json
import secrets

from . import audit
from .api import Api, ApiError
from .pki import Authority
from .process import Process, free_ports, poll
from .tools import tool

LAB_USER = "lab"  # the stand-ins and the tests themselves; not audited
PRODUCT_USER = "operator"
ADMINS = (LAB_USER, PRODUCT_USER)
USERS = (*ADMINS, "diagnose", "repair-api", "repair-nodes", "repair-workloads", "nobody")

UNUSED_APIS = (
    "autoscaling/v1 autoscaling/v2 batch/v1 certificates.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1 "
    "node.k8s.io/v1 resource.k8s.io/v1"
)
UNUSED_ADMISSION = (
    "ServiceAccount,TaintNodesByCondition,DefaultStorageClass,RuntimeClass,ResourceQuota,LimitRanger,Priority,"
    "PersistentVolumeClaimResize,DefaultIngressClass,MutatingAdmissionWebhook,ValidatingAdmissionWebhook,"
    "ValidatingAdmissionPolicy,MutatingAdmissionPolicy,PodSecurity"
)


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(mode=0o700, parents=True)
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.audit = audit.AuditLog(folder / "audit.log")
        self.processes = []
        self._authority = Authority(folder)
        self.ca_file = self._authority.ca_file

    def start(self):
        for attempts_left in (2, 1, 0):
            try:
                return self._start()
            except ChildProcessError as error:
                self.stop()
                if not attempts_left or "address already in use" not in str(error):
                    raise
        return None

    def stop(self):
        while self.processes:
            self.processes.pop().stop()

    def kubeconfig_for(self, user, certificate=False):
        """A self-contained kubeconfig that logs in by token, or by client certificate."""
        if certificate:
            files = self._authority.issue(user, _groups(user))
            credentials = {"client-certificate-data": _base64(files[0]), "client-key-data": _base64(files[1])}
        else:
            credentials = {"token": self.tokens[user]}
        cluster = {"server": self.server, "certificate-authority-data": _base64(self.ca_file)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": user, "user": credentials}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": user}}],
            "current-context": "lab",
        }
        path = self.folder / f"{user}{'-certificate' if certificate else ''}.kubeconfig"
        path.write_text(json.dumps(config, indent=2))
        return path

    def _start(self):
        etcd, apiserver = tool("etcd"), tool("kube-apiserver")
        client_port, peer_port, port = free_ports(3)
        self.etcd_url, self.server = f"http://127.0.0.1:{client_port}", f"https://127.0.0.1:{port}"
        self.api = Api(self.server, self.tokens[LAB_USER], self.ca_file)
        self._run(etcd, self._etcd_flags(f"http://127.0.0.1:{peer_port}"))
        poll(self._etcd_serves, "etcd")
        self._run(apiserver, self._apiserver_flags(port))
        poll(self._ready, "kube-apiserver", timeout=600, interval=0.2)

    def _run(self, program, flags):
        command = [program, *(f"--{name}={value}" for name, value in flags.items())]
        # Collecting garbage less often trades some memory for much of the start-up's CPU.
        self.processes.append(Process(command, self.folder / f"{program.name}.log", {"GOGC": "200"}))

    def _etcd_flags(self, peer_url):
        return {
            "data-dir": self.folder / f"etcd-{secrets.token_hex(2)}",
            "listen-client-urls": self.etcd_url,
            "advertise-client-urls": self.etcd_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "unsafe-no-fsync": "true",
            "logger": "zap",
        }

    def _apiserver_flags(self, port):
        tokens, policy = self.folder / "tokens.csv", self.folder / "audit-policy.json"
        tokens.write_text("".join(",".join([self.tokens[user], user, user, *_groups(user)]) + "\n" for user in USERS))
        policy.write_text(json.dumps(audit.policy([user for user in USERS if user != LAB_USER])))
        certificate, key = self._authority.issue("kube-apiserver")
        return {
            "etcd-servers": self.etcd_url,
            "storage-media-type": "application/json",  # see store.py
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "client-ca-file": self.ca_file,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "172.30.0.0/24",
            "service-account-issuer": self.server,
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "allow-privileged": "true",
            "kubelet-preferred-address-types": "InternalIP",
            "audit-policy-file": policy,
            "audit-log-path": self.audit.path,
            "audit-log-maxsize": 10000,
            "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",  # as OpenShift does
            "disable-admission-plugins": UNUSED_ADMISSION,
            "runtime-config": ",".join(f"{api}=false" for api in UNUSED_APIS.split()),
            "enable-priority-and-fairness": "false",
            "profiling": "false",
            "etcd-count-metric-poll-period": 0,
            "etcd-db-metric-poll-interval": 0,
        }

    def _etcd_serves(self):
        self.processes[0].check()
        return b"serving client traffic" in self.processes[0].log.read_bytes()

    def _ready(self):
        for process in self.processes:
            process.check()
        try:
            return self.api.request("GET", "/readyz") == "ok"
        except (OSError, ApiError):
            return False


def _groups(user):
    return ["system:masters"] if user in ADMINS else []


def _base64(path):
    return base64.b64encode(path.read_bytes()).decode()
