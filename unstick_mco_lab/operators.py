"""A stand-in for the machine-config-operator: it carries the proxy to the daemons and keeps the controller's pod."""

from __future__ import annotations

import secrets

from .cluster import CONTROLLER
from .controller.rollout import is_ready
from .controller.templates import PROXY_VARIABLES, proxy_variables
from .kinds import MCO_GROUP, MCO_NAMESPACE
from .manifests import node_label
from .objects import dig, guarded, labels_of, matches, name_of, new, owner_reference, timestamp, write_status

DAEMON = "machine-config-daemon"
ALWAYS_DIRECT = [".cluster.local", ".svc", "127.0.0.1", "172.30.0.0/16", "api-int.lab.example.com", "localhost"]


def masters(cache):
    return [node for node in cache.list("Node") if matches({"matchLabels": node_label("master")}, labels_of(node))]


class Operator:
    def __init__(self, api, cache, release, restart_controller):
        self.api, self.cache, self.release = api, cache, release
        self.stalled = False  # as when it waits for a pool: nothing reaches the ControllerConfig or the daemons
        self._restart_controller = restart_controller
        self._pod_name = None

    def sync(self):
        self._sync_proxy_status()
        if not self.stalled:
            self.sync_controller_config()
            self._sync_daemon_set()
        self._sync_controller_pod()

    def sync_controller_config(self):
        config = self.cache.get("ControllerConfig", CONTROLLER)
        release = self.release
        annotations = {f"{MCO_GROUP}/generated-by-version": release.controller_version}
        spec = {"proxy": self._proxy or None}
        if release.is_new:
            spec["releaseImage"] = release.image
            annotations[f"{MCO_GROUP}/release-image-version"] = release.version
        spec["baseOSContainerImage" if release.is_new else "osImageURL"] = release.component_image("os")
        outdated = any(dig(config, "spec", key) != value for key, value in spec.items())
        if config and (outdated or dig(config, "metadata", "annotations") != annotations):
            metadata = {**config["metadata"], "annotations": annotations}
            self.api.update({**config, "metadata": metadata, "spec": {**config["spec"], **spec}})

    @property
    def _proxy(self):
        return dig(self.cache.get("Proxy", "cluster"), "status", default={})

    def _sync_proxy_status(self):
        """The network operator's job."""
        proxy = self.cache.get("Proxy", "cluster")
        status = {field: proxy["spec"][field] for field in ("httpProxy", "httpsProxy") if dig(proxy, "spec", field)}
        if status:
            direct = {*ALWAYS_DIRECT, *filter(None, proxy["spec"].get("noProxy", "").split(","))}
            status["noProxy"] = ",".join(sorted(direct))
        if proxy and status != self._proxy:
            self.api.update_status({**proxy, "status": status})

    def _sync_daemon_set(self):
        node_name = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}
        wanted = [node_name, *({"name": name, "value": value} for name, value in proxy_variables(self._proxy).items())]
        daemon_set = self.cache.get("DaemonSet", DAEMON, MCO_NAMESPACE)
        if not daemon_set:
            self.api.create(self._daemon_set(wanted))
            return
        containers = daemon_set["spec"]["template"]["spec"]["containers"]
        mended = [
            self._mend(container, wanted) if container["name"] == DAEMON else container for container in containers
        ]
        if mended != containers:
            patch = {**guarded(daemon_set), "spec": {"template": {"spec": {"containers": mended}}}}
            self.api.patch("DaemonSet", DAEMON, patch, MCO_NAMESPACE)

    def _mend(self, container, wanted):
        """Both flavours put a wanted variable back. Only the new one removes a proxy variable that is not wanted."""
        env = {variable["name"]: variable for variable in [*container.get("env", []), *wanted]}
        if self.release.is_new:
            for name in set(PROXY_VARIABLES.values()) - {variable["name"] for variable in wanted}:
                env.pop(name, None)
        return {**container, "env": list(env.values()), "image": self.release.component_image("mco")}

    def _daemon_set(self, env):
        daemon = {
            "env": env,
            "securityContext": {"privileged": True},
            "volumeMounts": [{"name": "rootfs", "mountPath": "/rootfs"}],
        }
        spec = self._workload(DAEMON, daemon)
        spec["template"]["spec"].update(
            hostNetwork=True,
            hostPID=True,
            terminationGracePeriodSeconds=600,
            nodeSelector={"kubernetes.io/os": "linux"},
            tolerations=[{"operator": "Exists"}],
            volumes=[{"name": "rootfs", "hostPath": {"path": "/"}}],
        )
        return new("DaemonSet", DAEMON, MCO_NAMESPACE, spec=spec)

    def _workload(self, name, container):
        sidecar = "kube-rbac-proxy" if self.release.is_new else "oauth-proxy"
        containers = [{"name": name, "image": self.release.component_image("mco"), **container}]
        if name == DAEMON or self.release.is_new:
            containers.append({"name": sidecar, "image": self.release.component_image(sidecar)})
        labels = {"k8s-app": name}
        pod = {"containers": containers, "terminationGracePeriodSeconds": 0}
        return {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}

    def _sync_controller_pod(self):
        """Losing the pod, to a deletion or to a drain of its node, restarts the controller."""
        deployment = self.cache.get("Deployment", CONTROLLER, MCO_NAMESPACE) or self.api.create(
            new("Deployment", CONTROLLER, MCO_NAMESPACE, spec={"replicas": 1, **self._workload(CONTROLLER, {})})
        )
        if self._pod_name and not self.cache.get("Pod", self._pod_name, MCO_NAMESPACE):
            self._pod_name = None
            self._restart_controller()
        # Masters update in order of name, so the last one holds the controller for longest.
        schedulable = [node for node in masters(self.cache) if not dig(node, "spec", "unschedulable")]
        hosts = [node for node in schedulable if is_ready(node)] or schedulable
        if hosts and not self._pod_name:
            self._pod_name = name_of(self.api.create(self._controller_pod(deployment, name_of(hosts[-1]))))
        counts = dict.fromkeys(("replicas", "updatedReplicas", "readyReplicas", "availableReplicas"), 1)
        write_status(self.api, deployment, observedGeneration=deployment["metadata"]["generation"], **counts)

    def _controller_pod(self, deployment, node):
        template = deployment["spec"]["template"]
        name, spec = f"{CONTROLLER}-{secrets.token_hex(5)}", {**template["spec"], "nodeName": node}
        pod = new("Pod", name, MCO_NAMESPACE, labels_of(template), spec=spec, status=running(spec))
        pod["metadata"]["ownerReferences"] = [{**owner_reference(deployment), "kind": "ReplicaSet"}]
        return pod


def running(pod_spec):
    """The status of a pod whose containers all run."""
    state = {"ready": True, "restartCount": 0, "imageID": "", "state": {"running": {"startedAt": timestamp()}}}
    return {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": timestamp()}],
        "containerStatuses": [
            {"name": item["name"], "image": item["image"], **state} for item in pod_spec["containers"]
        ],
    }
