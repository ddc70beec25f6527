---
galaxy_info:
  author: The unstick.mco contributors
  description: Make the daemons' proxy variables match the cluster's proxy
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
