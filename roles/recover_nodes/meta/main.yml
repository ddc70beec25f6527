---
galaxy_info:
  author: The unstick.mco contributors
  description: Recover stuck nodes, each with the least disruptive cure
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
