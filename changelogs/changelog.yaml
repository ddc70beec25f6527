---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release.
    release_date: "2026-12-25"
  1.1.0:
    changes:
      release_summary: >-
        This release rolls changes out canary first, names the object behind a fault, and makes more repairs. Preflight
        judges whole repositories and named upgrades, and a health check tells what is new. Install the requirements and
        apply the files in ``rbac/`` again when you upgrade.
      minor_changes:
        - >-
          The proxy may speak ``https`` or ``socks5``, for API requests and for commands on nodes alike.
        - >-
          The requirements name ``urllib3``, ``websocket-client``, ``PySocks`` and, below Python 3.11, ``tomli``.
        - >-
          The new rule ``image_policy_conflict`` finds registry lists that the controller refuses for a
          ClusterImagePolicy or an ImagePolicy. ``preflight`` judges both kinds, and ``clean_registry_sources`` can
          allow their scopes.
        - >-
          The ``diagnose`` role also reads image policies, the OSImageStream, the APIServer config and the
          CRIOCredentialProviderConfig. The earlier roles keep working, with those checks skipped.
        - >-
          A config repair is held before its first write if a pool's rendered config differs from the merge of its
          sources for no known reason, or if the API server would deny the pause of a custom pool.
        - >-
          The screen and the report's new key ``notes`` say when a release is newer than the newest that the collection
          knows.
        - >-
          The playbook and role ``history``, and the module ``history_info``, tell each pool's past rollouts with what
          changed, who wrote it and what it cost. The HTML report draws them as a timeline.
        - >-
          A finding about a failing node or pool names the source object first, followed back from generated configs,
          and the Argo CD application or ACM policy that applies it. A node that died in an update gets a list of
          suspects.
        - >-
          The new rules are ``os_build_failed``, ``pinned_images_failed``, ``boot_image_update_failed``,
          ``pull_secret_invalid``, ``node_certificate_pending``, ``config_rewritten_in_loop``,
          ``machine_health_check_active`` and ``hosted_pool_failed``. Where one replaces an ``operator_degraded``
          finding, ``mco_ignore`` still takes the earlier id.
        - >-
          Failed OS updates and blocked drains are told apart by cause, each with its own advice. A drain that cannot
          finish is reported at once.
        - >-
          A pause or a cordon is reported with its holder and time, and as live or a leftover. ``uncordon_nodes`` leaves
          a live hold alone.
        - >-
          The report's new key ``in_progress`` and the screen's ``PROGRESS`` lines say what a cluster is busy with.
        - >-
          The ``diagnose`` role reads the further kinds that these need. The earlier role keeps working, with those
          checks skipped.
        - >-
          Every screen, the fleet's table and the Markdown and HTML reports name the API server, or say that the source
          is a dump.
        - >-
          The lookup ``unstick.mco.clusters`` gives the hosts that the playbooks run on.
        - >-
          The action group ``unstick.mco.repairs`` takes ``module_defaults`` such as ``max_reboots``.
        - >-
          pool_wait - supports ``async``.
        - >-
          pool_wait, prune_rendered_configs - return ``server``.
        - >-
          The roles and modules ``revert_change``, ``unpause_pools`` and ``unblock_drains`` take back a bad change, lift
          someone's pause and free a blocked drain. ``remediate`` does the same for the objects named in ``mco_revert``,
          ``mco_unpause``, ``mco_restart_workloads`` and ``mco_delete_pods``.
        - >-
          With ``mco_allow_downtime``, a repair may reboot a single-node or two-node control plane, and outlasts the
          API's absence.
        - >-
          ``recover_nodes`` adds missing kernel arguments, restarts a wedged rpm-ostreed and writes a damaged
          ``currentconfig`` anew.
        - >-
          A repair that deletes something, causes downtime or lifts someone's hold has a ``NEXT`` of its own. The plan's
          new key ``offers`` lists these.
        - >-
          A change to objects that Git or an operator owns is proven by preflight and written to the report folder as
          YAML.
        - >-
          The optional RBAC tier ``repair-workloads`` is new. Apply the other files again for ``revert_change`` and
          ``unblock_drains``.
        - >-
          The new rule ``config_fatal`` reports a config with which CRI-O or the kubelet cannot start, whether it waits,
          is paused or is rolling out. It names the object to correct, and is linked to the nodes that went down.
        - >-
          preflight - also rejects broken TOML in ``crio.conf.d`` and ``storage.conf``, a ``policy.json`` that is not
          JSON, a masked kubelet or CRI-O, and more of the settings that stop the kubelet.
        - >-
          preflight - an unknown field of a pool, Image, Proxy or mirror set is reported as ``manifest_field_unknown``.
          Its earlier id still works in ``mco_ignore``.
        - >-
          The new rule ``run_unfinished`` reports a run that was cut short. Every plan then begins with the repair
          ``finish_run``.
        - >-
          The report has the new keys ``server`` and ``run.reboots_released``.
        - >-
          ``preflight`` builds Kustomize folders and Butane sources with your own programs, unwraps ACM policies,
          Templates, SyncSets and ConfigMaps, gives each finding's file and line, and writes the fleet's report.
        - >-
          ``preflight`` has the options ``reject_reboots_over``, ``reject_control_plane``, ``allow_unjudged`` and
          ``target_version``. Apply ``rbac/diagnose.yml`` again, so that it may read the node config and the admin
          gates.
        - >-
          ``preflight`` charges a PerformanceProfile, Tuned, APIServer or node config only to the pools that it reaches,
          and predicts the drains that would block.
        - >-
          The drift check finds files that a reverted config left on a node, as the kind ``left_over``. A restore, a
          forced update and the repair of a stranded node remove them with a backup.
        - >-
          ``node_drift_info`` says with ``validated`` whether the daemon minds a difference. A lost mask of a unit with
          no contents is no longer said to degrade the node.
        - >-
          The plan of ``clean_daemon_env`` says which daemons will be killed in mid-update and how long that takes. The
          plan of ``remediate`` includes the repairs that those nodes then need.
        - >-
          With ``mco_baseline``, findings are new, standing or resolved, and ``mco_webhook`` gets one message when that
          changes.
        - >-
          The report formats ``prom`` and ``junit``, chosen by ``mco_report_formats``, and alert rules for Prometheus.
        - >-
          The playbook ``collect`` saves a small dump without secrets.
        - >-
          The fleet page leads with the clusters that need a person. A run with ``--limit`` keeps the other clusters on
          it.
        - >-
          With more than five clusters, ``health_check`` shows one screen for the fleet. ``-v`` shows each cluster's.
        - >-
          The lab is a Python package, ``unstick-mco-lab``, with a command, a pytest fixture and playbooks for molecule.
        - >-
          The releases up to 5.0 are known, so a misspelt extension or an unknown Ignition spec no longer passes there.
        - >-
          preflight - it rejects a rendered config that is too large for etcd and, from 4.22, a ``systemReservedCgroup``
          that differs from ``systemCgroups``.
        - >-
          The role ``remediate`` runs as the tagged stages ``diagnose``, ``repair``, ``verify`` and ``report``. The
          single-repair roles have the first three.
        - >-
          The variables ``mco_before_repair`` and ``mco_after_repair`` name files of your own tasks, which run before
          and after a repair that is due.
        - >-
          Every option of a role's module is now the variable ``<role>_<option>``, with a typed argument spec.
        - >-
          Every role leaves its result in ``<role>_result``, also when it fails.
        - >-
          The modules of the single-repair roles take ``triage``, as ``remediate`` does.
        - >-
          The playbook, role and module ``rollout`` apply a change canary first, and take it back if a node fails.
        - >-
          With ``mco_finish_by``, ``rollout`` and every repair start no node that is not expected back in time.
        - >-
          The report of a run has each node's drain and reboot times in ``run.node_times``.
        - >-
          In a plan, only the first node repair of a pool lists the waiting nodes that it lets update.
        - >-
          Plans and reports grow linearly with the number of broken nodes. A cluster's summary, which is its AWX
          artifact, is cut to 512 KB.
        - >-
          The report has the new key ``next``, with the commands that the screen shows as ``NEXT``.
        - >-
          Apply the files in ``rbac/`` again. The tier ``diagnose`` may now read the Lease, and ``repair-nodes`` has the
          rights that ``rollout`` needs.
      security_fixes:
        - >-
          Passwords in ``user:password@host`` without a scheme, such as in the Image config's registry lists, are
          masked. So are the values of keys and options that name a secret (``DB_PASSWORD=``, ``passwordHash:``,
          ``--creds``, ``sshpass -p``).
      bugfixes:
        - >-
          The ``undo`` of an adoption no longer stops with its pool paused because the controller deleted the restored
          MachineConfig a second time.
        - >-
          With several files in ``KUBECONFIG``, the first one that sets ``current-context`` chooses the cluster, as in
          ``oc``. With kubernetes 30.1 and later the last one did, so a run could repair another cluster. Empty files
          are accepted.
        - >-
          The options ``host``, ``ca_cert``, ``client_cert``, ``validate_certs`` and ``proxy`` hold for every request. A
          kubeconfig with a token used to overwrite them after the first.
        - >-
          A user and password in a proxy's URL are sent. The kubeconfig's ``proxy-url``, ``HTTPS_PROXY`` and
          ``NO_PROXY`` work as in ``oc`` with every version of the kubernetes package.
        - >-
          A kubeconfig's ``as``, ``as-uid``, ``as-groups`` and ``as-user-extra`` are sent, so a read-only context stays
          read-only.
        - >-
          A kubeconfig's token is sent with kubernetes 36.0.0, and a ``tokenFile`` may end in a newline.
        - >-
          A credential plugin runs again only when its credential has expired or was refused.
        - >-
          Without a CA in the options or the kubeconfig, the system's trust store is used, with ``SSL_CERT_FILE`` and
          ``SSL_CERT_DIR``, in place of certifi's.
        - >-
          As in ``oc``, ``ca_cert`` overrides a kubeconfig's ``insecure-skip-tls-verify``, and ``host`` drops its
          ``tls-server-name``. A quoted ``"false"`` in ``insecure-skip-tls-verify`` is refused; it used to turn
          verification off.
        - >-
          A config repair that fails unpauses each pool for which that does no harm, and names the harm for the others.
          A restart of the controller that changed nothing used to leave every pool paused.
        - >-
          A pool's OS image is taken from its OS image stream. On a cluster that was upgraded to 5.0, config repairs
          used to predict needless reboots and leave the pools paused. ``preflight`` judges a change of
          ``osImageStream``.
        - >-
          The additional image, layer and artifact stores of a ContainerRuntimeConfig are kept when an orphan is
          adopted, and count in conflicts and in ``preflight``.
        - >-
          A ``blockedRegistries`` list of just the mirrored release repository is reported, since the controller then
          rejects every other image. So is a list that covers that repository twice, which the controller refuses.
        - >-
          A node in the pool ``arbiter`` and a custom pool belongs to neither, as in the controller.
        - >-
          The MachineOSConfigs of the previews in 4.16 to 4.18 are read, and so is a KubeletConfig's ``Accepted``
          condition.
        - >-
          In ``preflight``, a CRIOCredentialProviderConfig is assumed to reboot the nodes.
        - >-
          From 4.22 ``preflight`` judges an edit of a template's MachineConfig, which the controller no longer puts back
          at once.
        - >-
          The adoption of a swept orphan on a pool without nodes no longer holds the other repairs of its plan.
        - >-
          The names of MachineOSBuilds and other objects that end in a hash are no longer shortened on the screen.
        - >-
          Preflight of an upgrade reports a control plane that would lose its quorum.
        - >-
          An inventory that was named but gave no host, or of which a source did not parse, is an error. The run used to
          go on with the current kubeconfig. An AWX job needs a host in its inventory, such as ``localhost``.
        - >-
          ``NEXT`` always carries the cluster's id, or only previews. It selects exactly its host, states what the run
          took from a play or from ``KUBECONFIG``, unsets an inventory's ``mco_source``, and does not repeat commands in
          ``mco_ssh_args``.
        - >-
          A second import of ``remediate`` or ``health_check`` in one run no longer takes over the first one's hosts,
          halts or results.
        - >-
          An ``mco_*`` variable that is close to a real name, or a value that ``-e`` cuts short at a space, stops the
          run. Other unknown names get a warning.
        - >-
          preflight - the screen says when it judged readiness to upgrade, and a blank ``mco_manifests`` gets a warning.
        - >-
          A finding's advice is shown although its repair is held.
        - >-
          With ``become``, relative paths and ``KUBECONFIG`` work, and killing ``ansible-playbook`` stops the work.
        - >-
          A report that cannot be written no longer leaves an earlier run's report in its place.
        - >-
          An IPv6 registry such as ``[fd00::1]:5000`` is accepted in ``mco_registry_allow``.
        - >-
          Text in ``mco_manifests`` and ``mco_deletions`` is read in the same YAML dialect as files.
        - >-
          A run notices when its pause is lifted while it waits for the controller.
        - >-
          The settings for a pool with a PerformanceProfile are put into the profile, and not into the KubeletConfig
          that it generates.
        - >-
          Registry files are read with a TOML parser and the rules of containers/image. Files that stop CRI-O no longer
          pass, and valid spellings are no longer rejected.
        - >-
          health_check - no longer prints a command or advice that would release a bad config.
        - >-
          preflight - rejects a change whose rollout could cost etcd its quorum.
        - >-
          preflight - passes a change that corrects only some of an object's faults.
        - >-
          No repair, and no undo, releases a config that is known to be fatal. The config is judged in the plan, and
          again just before the release.
        - >-
          The report's ``run.reboots`` counts the reboots that happened, and no longer those that were only released.
        - >-
          undo - no longer fails over a restored node that has since gone on to another config.
        - >-
          etcd's quorum is counted in members instead of control-plane Nodes. A control-plane repair is held while the
          etcd operator's report is stale or cannot be read.
        - >-
          A node that booted its OS image from local storage (PinnedImageSet) is no longer reported as drifted, or
          rebooted.
        - >-
          An OS repair, or a forced update that changes the OS, is held when ``/boot``, ``/sysroot`` or ``/var`` lacks
          room.
        - >-
          The shipped roles can recreate a rendered config, and ``undo`` can put an orphan back, under OpenShift's
          ``OwnerReferencesPermissionEnforcement``. The roles are unchanged.
        - >-
          An unready pod is no longer named as a drain blocker when its disruption budget lets it go
          (``IfHealthyBudget``).
        - >-
          Quantities such as ``50e6``, ``+8Gi`` and ``.5Gi``, and every Go duration, are understood.
        - >-
          undo - it refuses to overwrite or outrank a KubeletConfig, ContainerRuntimeConfig or MachineConfig written
          after the run.
        - >-
          ``preflight`` no longer passes an input that may hide a change and could not be opened, such as a policy with
          templates.
        - >-
          ``preflight`` and the repairs' gate refuse files on read-only paths, unknown owners, malformed images and a
          ``policy.json`` that does not load. ``preflight`` also reports unknown kubelet settings, and a
          ``maxUnavailable`` that would cost etcd its quorum.
        - >-
          ``preflight`` judges only the files that a kustomization lists.
        - >-
          Readiness to upgrade no longer warns of a healthy database's budget whose operator moves the pod.
        - >-
          A Degraded daemon that retries an update, and one whose update has stalled, are in mid-update. Their new files
          are no longer reported as drift, and are not restored.
        - >-
          A config that the daemon cannot write is recognised by the daemon's real messages, and its MachineConfig is
          named. Its half-written files are no longer taken for drift. A full disk or an immutable file is not blamed on
          the config.
        - >-
          The cause of a failed OS pull on 4.16 to 4.21 is read from the daemon's log.
        - >-
          More messages are recognised, namely a damaged ``currentconfig``, a failed reload or restart under a node
          disruption policy, a dead rpm-ostree during validation, missing extension packages, unpublished disruption
          policies, a required pool that is paused with no pending update, and the passing refusals of the 4.22 and 5.0
          controllers.
        - >-
          A worker of a single-node, two-node or arbiter cluster may be rebooted, and a master of a two-node cluster may
          be repaired without a reboot. An arbiter counts as a control-plane node.
        - >-
          Before 5.0, a change that would reboot the masters and the arbiter side by side is held, and preflight rejects
          it.
        - >-
          On 5.0, an arbiter pool that waits for the masters is not ``pool_blocked``.
        - >-
          On 5.0, the controller's passing refusals at the start of an upgrade are not ``machine_config_invalid``.
        - >-
          Changes of disks, filesystems and RAID that the MachineConfiguration lets pass are not refused.
        - >-
          preflight - disruption budgets raise no warning on a single-node cluster with workers, where no node is
          drained.
        - >-
          preflight - swap settings and ``logLevel`` 0 are refused on 4.21, and the extension ``wasm`` from 4.22.
        - >-
          From 4.17, a KubeletConfig's TLS profile is compared with that of ``APIServer/cluster``, not with
          Intermediate.
        - >-
          On 4.17, a change under ``/etc/crio/policies`` is predicted to cost a reboot.
        - >-
          A role variable such as ``remediate_only`` was ignored in silence. It is now honoured, and a misspelt or
          unsupported one stops the role. Any other name that starts with the role's name gives a warning.
        - >-
          NEXT did not release a repair where the inventory set ``remediate_max_reboots`` or
          ``remediate_allow_control_plane``.
        - >-
          Manifests are read as ``oc apply`` reads them, from files and from the text of an option alike. A first line
          of ``$patch: delete`` is no longer dropped. Pasted prompts, Markdown fences, a bare list in a file and two
          objects without ``---`` between them are errors.
        - >-
          A dump that lacks a pool or a node is ``unknown`` or ``stuck``, and the report says what is lacking.
        - >-
          A Degraded pool always appears in a finding, which is ``info`` where the condition should clear by itself.
        - >-
          A check that lacks its input, such as the ``managedFields`` of an idle pool, is listed under ``skipped``.
        - >-
          An ``oc adm inspect`` of named objects no longer makes the other objects of that kind look deleted.
        - >-
          The budget that blocks a drain is found on 4.3 to 4.7, which have no ``policy/v1`` API.
        - >-
          A dump is read when it is quoted in a mail, or lies under a folder named ``namespaces``,
          ``cluster-scoped-resources`` or ``config``.
        - >-
          The table that ``oc get`` prints is refused with the advice to add ``-o yaml``.
    modules:
      - name: collect
        description: Save a small dump without secrets, for a ticket.
        namespace: ""
      - name: history_info
        description: Tell why nodes rebooted, rollout by rollout.
        namespace: ""
      - name: revert_change
        description: Take back the change that a finding blames.
        namespace: ""
      - name: rollout
        description: Roll a change out canary first, and take it back if a node fails.
        namespace: ""
      - name: unblock_drains
        description: Free the pods that block a drain.
        namespace: ""
      - name: unpause_pools
        description: Unpause pools that someone else paused.
        namespace: ""
    plugins:
      lookup:
        - name: clusters
          description: The host pattern that the collection's playbooks run on.
          namespace: null
    objects:
      role:
        - name: collect
          description: Save a small dump without secrets, for a ticket.
          namespace: null
        - name: history
          description: Tell why nodes rebooted, rollout by rollout.
          namespace: null
        - name: revert_change
          description: Take back the change that a finding blames.
          namespace: null
        - name: rollout
          description: Roll a change out canary first, and take it back if a node fails.
          namespace: null
        - name: unblock_drains
          description: Free the pods that block a drain.
          namespace: null
        - name: unpause_pools
          description: Unpause pools that someone else paused.
          namespace: null
    release_date: "2027-01-01"
