---
galaxy_info:
  author: The unstick.mco contributors
  description: Merge the KubeletConfigs of each pool into one
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
