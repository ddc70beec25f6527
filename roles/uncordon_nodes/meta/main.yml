---
galaxy_info:
  author: The unstick.mco contributors
  description: Uncordon nodes that were left cordoned
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
