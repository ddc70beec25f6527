---
minor_changes:
  - Every screen, the fleet's table and the Markdown and HTML reports name the API server, or say that the source is a dump.
  - The lookup ``unstick.mco.clusters`` gives the hosts that the playbooks run on.
  - The action group ``unstick.mco.repairs`` takes ``module_defaults`` such as ``max_reboots``.
  - pool_wait - supports ``async``.
  - pool_wait, prune_rendered_configs - return ``server``.
bugfixes:
  - >-
    An inventory that was named but gave no host, or of which a source did not parse, is an error. The run used to go on
    with the current kubeconfig. An AWX job needs a host in its inventory, such as ``localhost``.
  - >-
    ``NEXT`` always carries the cluster's id, or only previews. It selects exactly its host, states what the run took from
    a play or from ``KUBECONFIG``, unsets an inventory's ``mco_source``, and does not repeat commands in ``mco_ssh_args``.
  - A second import of ``remediate`` or ``health_check`` in one run no longer takes over the first one's hosts, halts or results.
  - >-
    An ``mco_*`` variable that is close to a real name, or a value that ``-e`` cuts short at a space, stops the run. Other
    unknown names get a warning.
  - preflight - the screen says when it judged readiness to upgrade, and a blank ``mco_manifests`` gets a warning.
  - A finding's advice is shown although its repair is held.
  - With ``become``, relative paths and ``KUBECONFIG`` work, and killing ``ansible-playbook`` stops the work.
  - A report that cannot be written no longer leaves an earlier run's report in its place.
  - An IPv6 registry such as ``[fd00::1]:5000`` is accepted in ``mco_registry_allow``.
  - Text in ``mco_manifests`` and ``mco_deletions`` is read in the same YAML dialect as files.
