---
minor_changes:
  - The new rule ``image_policy_conflict`` finds registry lists that the controller refuses for a ClusterImagePolicy or an
    ImagePolicy. ``preflight`` judges both kinds, and ``clean_registry_sources`` can allow their scopes.
  - The ``diagnose`` role also reads image policies, the OSImageStream, the APIServer config and the
    CRIOCredentialProviderConfig. The earlier roles keep working, with those checks skipped.
  - A config repair is held before its first write if a pool's rendered config differs from the merge of its sources for no known
    reason, or if the API server would deny the pause of a custom pool.
  - The screen and the report's new key ``notes`` say when a release is newer than the newest that the collection knows.
bugfixes:
  - A config repair that fails unpauses each pool for which that does no harm, and names the harm for the others. A restart of the
    controller that changed nothing used to leave every pool paused.
  - A pool's OS image is taken from its OS image stream. On a cluster that was upgraded to 5.0, config repairs used to predict
    needless reboots and leave the pools paused. ``preflight`` judges a change of ``osImageStream``.
  - The additional image, layer and artifact stores of a ContainerRuntimeConfig are kept when an orphan is adopted, and count in
    conflicts and in ``preflight``.
  - A ``blockedRegistries`` list of just the mirrored release repository is reported, since the controller then rejects every other
    image. So is a list that covers that repository twice, which the controller refuses.
  - A node in the pool ``arbiter`` and a custom pool belongs to neither, as in the controller.
  - The MachineOSConfigs of the previews in 4.16 to 4.18 are read, and so is a KubeletConfig's ``Accepted`` condition.
  - In ``preflight``, a CRIOCredentialProviderConfig is assumed to reboot the nodes.
  - From 4.22 ``preflight`` judges an edit of a template's MachineConfig, which the controller no longer puts back at once.
  - The adoption of a swept orphan on a pool without nodes no longer holds the other repairs of its plan.
