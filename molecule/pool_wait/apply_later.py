"""Creates a MachineConfig after a pause, as a GitOps controller would. Arguments: a kubeconfig and a manifest."""

import sys
import time
from pathlib import Path

import yaml
from kubernetes import client, config

time.sleep(3)
api = client.CustomObjectsApi(config.new_client_from_config(sys.argv[1]))
manifest = yaml.safe_load(Path(sys.argv[2]).read_text())
api.create_cluster_custom_object("machineconfiguration.openshift.io", "v1", "machineconfigs", manifest)
