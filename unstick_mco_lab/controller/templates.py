"""The MachineConfigs that a release brings with it."""

from __future__ import annotations

import base64

import yaml

from ..cluster import CONTROLLER
from ..objects import dig, name_of, owner_reference, owners_of, with_condition, write_status
from . import ignition, kubelet_files, registry_files, runtime_files
from .base import SubController, spec_changed

PROXY_VARIABLES = {"httpProxy": "HTTP_PROXY", "httpsProxy": "HTTPS_PROXY", "noProxy": "NO_PROXY"}
PROXY_ENV = "/etc/mco/proxy.env"
CGROUP_ARGUMENTS = ["systemd.unified_cgroup_hierarchy=1", 'cgroup_no_v1="all"', "psi=0"]
KUBELET_UNIT = """\
[Unit]
Description=Kubernetes Kubelet
Requires=crio.service
After=crio.service

[Service]
ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.conf
Restart=always

[Install]
WantedBy=multi-user.target
"""


def proxy_variables(proxy):
    return {variable: proxy[field] for field, variable in PROXY_VARIABLES.items() if dig(proxy, field)}


class Templates(SubController):
    subject, source = "controllerconfig", "template_controller.go"

    def start(self):
        self.enqueue(CONTROLLER, pace=0)

    def notice(self, kind, old, new):
        edited = kind == "MachineConfig" and any(owner["kind"] == "ControllerConfig" for owner in owners_of(old))
        pull_secret = kind == "Secret" and name_of(new or old) == "pull-secret"
        if (
            (edited and self.release.number < (4, 22))
            or pull_secret
            or (kind in ("ControllerConfig", "OSImageStream") and spec_changed(old, new))
        ):
            self.enqueue(CONTROLLER)

    def sync(self, name):
        owner = self.controller_config
        if not owner:
            return
        os_image = (
            "" if self.streams else owner["spec"]["baseOSContainerImage" if self.release.is_new else "osImageURL"]
        )
        for role in ("master", "worker"):
            for pattern, (files, units) in self._contents(owner["spec"].get("proxy")).items():
                config = ignition.config(self.release.ignition_version, files, units)
                self.write_config(pattern.format(role), role, config, owner_reference(owner), osImageURL=os_image)
        self._report_completion(owner)

    def _contents(self, proxy):
        secret = self.cache.get("Secret", "pull-secret", "openshift-config")
        pull_secret = base64.b64decode(dig(secret, "data", ".dockerconfigjson", default="")).decode()
        variables = [f"{name}={value}\n" for name, value in proxy_variables(proxy).items()]
        base = [
            ignition.file(runtime_files.STORAGE_CONF, runtime_files.storage_conf()),
            ignition.file("/var/lib/kubelet/config.json", pull_secret + "\n", 0o600),
            ignition.file("/etc/sysctl.d/inotify.conf", "fs.inotify.max_user_watches = 65536\n"),
            ignition.file("/usr/local/bin/configure-ovs.sh", "#!/bin/sh\n", 0o755),
        ]
        if self.release.is_new:
            base += [
                ignition.file(PROXY_ENV, "# The cluster's proxy, if it has one.\n" + "".join(variables)),
                ignition.file(kubelet_files.NODE_SIZING, kubelet_files.node_sizing().rstrip()),
                ignition.file(kubelet_files.LOGGING, kubelet_files.log_level(2)),
            ]
            services = ("crio", "kubelet", "rpm-ostreed")
            drop_in = f"[Service]\nEnvironmentFile={PROXY_ENV}\n" if variables else ""
        else:
            services = ("crio", "kubelet", "pivot")
            drop_in = "[Unit]\n" + ("[Service]\n" if variables else "") + "".join(f"Environment={v}" for v in variables)
        dropins = [{"name": "10-mco-default-env.conf", "contents": drop_in}]
        runtime = [
            ignition.file(registry_files.REGISTRIES_CONF, registry_files.DEFAULT_REGISTRIES),
            ignition.file("/etc/crio/crio.conf.d/00-default", '[crio]\n[crio.runtime]\nlog_level = "info"\n'),
            ignition.file(registry_files.POLICY_JSON, registry_files.DEFAULT_POLICY),
        ]
        kubelet_conf = yaml.safe_dump(kubelet_files.template(self.release), sort_keys=False)
        return {
            "00-{}": (base, [{"name": f"{service}.service", "dropins": dropins} for service in services]),
            "01-{}-container-runtime": (runtime, []),
            "01-{}-kubelet": (
                [ignition.file(kubelet_files.KUBELET_CONF, kubelet_conf)],
                [{"name": "kubelet.service", "enabled": True, "contents": KUBELET_UNIT}],
            ),
        }

    def _report_completion(self, owner):
        generation, version = owner["metadata"]["generation"], self.release.controller_version
        message = f"sync completed towards ({generation}) generation using controller version {version}"
        conditions = dig(owner, "status", "conditions", default=[])
        conditions = with_condition(conditions, "TemplateControllerCompleted", True, message=message)
        for kind in ("TemplateControllerRunning", "TemplateControllerFailing"):
            conditions = with_condition(conditions, kind, False)
        write_status(self.api, owner, conditions=conditions, observedGeneration=generation)


class Defaults(SubController):
    """The ownerless configs of 4.20. Only a starting controller writes them, so a later pool has none."""

    subject, source = "featureconfig", "kubelet_config_features.go"

    def start(self):
        self.enqueue("cluster", pace=0)

    def notice(self, kind, old, new):
        pass

    def sync(self, name):
        version = self.release.ignition_version
        kubelet = ignition.config(version, [kubelet_files.default_file(self.release)])
        for pool in map(name_of, self.pools):
            arguments = CGROUP_ARGUMENTS if pool in ("master", "worker") else None
            self.write_config(f"97-{pool}-generated-kubelet", pool, kubelet, kernelArguments=arguments)
            self.write_config(f"98-{pool}-generated-kubelet", pool, kubelet)
        for prefix in ("97", "98"):
            self.delete_outdated(prefix, "generated-kubelet")
        ulimits = runtime_files.drop_in("defaultUlimits", "default_ulimits", ["nofile=1048576"])
        for role in ("master", "worker"):
            self._write_once(f"00-override-{role}-generated-crio-default-ulimits", role, ulimits)
            self._write_once(
                f"50-{role}-auto-sizing-disabled", role, {kubelet_files.NODE_SIZING: kubelet_files.node_sizing()}
            )

    def _write_once(self, name, role, files):
        if not self.cache.get("MachineConfig", name):
            encoded = [ignition.generated_file(self.release, path, text) for path, text in files.items()]
            self.write_config(name, role, ignition.config(self.release.ignition_version, encoded), stamped=False)
