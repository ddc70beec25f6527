---
galaxy_info:
  author: The unstick.mco contributors
  description: Repair orphaned, outdated and missing generated MachineConfigs
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
