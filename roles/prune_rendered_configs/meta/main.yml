---
galaxy_info:
  author: The unstick.mco contributors
  description: Delete old rendered MachineConfigs
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
