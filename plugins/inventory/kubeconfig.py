# Copyright: The unstick.mco contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: kubeconfig
short_description: One host for each context of some kubeconfigs
version_added: 1.0.0
description:
  - Puts each context in the group C(mco_clusters), with the variables C(mco_kubeconfig) and C(mco_context), and with
    C(kubeconfig_cluster), C(kubeconfig_server) and C(kubeconfig_user) to build groups from.
  - It contacts no cluster, and puts no credentials in the inventory.
  - The name of the inventory file must end in C(mco.yml), C(mco.yaml), C(kubeconfig.yml) or C(kubeconfig.yaml).
author:
  - The unstick.mco contributors (@unstick)
extends_documentation_fragment:
  - ansible.builtin.constructed
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [unstick.mco.kubeconfig]
  kubeconfigs:
    description:
      - Paths or glob patterns, relative to the inventory file. Each file stands alone.
      - Without this, the files of E(KUBECONFIG) are merged as C(oc) does, or else C(~/.kube/config) is read.
    type: list
    elements: str
    default: []
    aliases: [kubeconfig]
  contexts:
    description: Glob patterns for the contexts to take.
    type: list
    elements: str
    default: ["*"]
  exclude:
    description: Glob patterns for the contexts to leave out.
    type: list
    elements: str
    default: []
  name_from:
    description:
      - What a host is named after. Characters that a host pattern or a template would act on become C(_).
      - V(cluster) takes only the first context of each cluster, since C(oc project) leaves one for every project.
      - V(file) takes only each file's current context. A file called C(kubeconfig) or C(config) is named after its
        folder, or for the installer's C(auth) folder, the one above.
    type: str
    choices: [context, cluster, file]
    default: context
"""

EXAMPLES = r"""
# clusters.mco.yml
plugin: unstick.mco.kubeconfig
kubeconfigs: [~/.kube/config]
exclude: ["*-sandbox"]
groups:
  production: mco_context is search('prod')
compose:
  mco_allow_repairs: mco_context is not search('payments')
"""

import os
from fnmatch import fnmatchcase
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils._base.errors import InputError
from ..plugin_utils._contexts import Context, find_kubeconfigs, hosts_of, read_contexts

GROUP = "mco_clusters"


class InventoryModule(BaseInventoryPlugin, Constructable):
    NAME = "unstick.mco.kubeconfig"

    def verify_file(self, path: str) -> bool:
        return super().verify_file(path) and path.endswith(("mco.yml", "mco.yaml", "kubeconfig.yml", "kubeconfig.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        try:
            kubeconfigs = find_kubeconfigs(self.get_option("kubeconfigs"), os.path.dirname(os.path.abspath(path)))
            contexts = [context for kubeconfig in kubeconfigs for context in read_contexts(kubeconfig)]
            hosts = hosts_of(filter(self._wanted, contexts), self.get_option("name_from"))
        except InputError as error:
            raise AnsibleParserError(str(error)) from None
        inventory.add_group(GROUP)
        for host, context in hosts.items():
            self._add(host, context)

    def _wanted(self, context: Context) -> bool:
        taken, left_out = (
            any(fnmatchcase(context.name, pattern) for pattern in self.get_option(option))
            for option in ("contexts", "exclude")
        )
        return taken and not left_out

    def _add(self, host: str, context: Context) -> None:
        self.inventory.add_host(host, GROUP)
        variables = {
            "mco_kubeconfig": context.kubeconfig,
            "mco_context": context.name,
            "kubeconfig_cluster": context.cluster,
            "kubeconfig_server": context.server,
            "kubeconfig_user": context.user,
        }
        for name, value in variables.items():
            # Before ansible-core 2.19, every variable that is not marked is a template.
            self.inventory.set_variable(host, name, wrap_var(value))
        strict, known = self.get_option("strict"), self.inventory.get_host(host).get_vars()
        self._set_composite_vars(self.get_option("compose"), known, host, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), known, host, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), known, host, strict)
