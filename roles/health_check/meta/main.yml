---
galaxy_info:
  author: The unstick.mco contributors
  description: Diagnose a cluster or a dump, and report
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
