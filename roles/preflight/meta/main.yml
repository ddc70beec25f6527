---
galaxy_info:
  author: The unstick.mco contributors
  description: Judge a change before it is applied, or readiness to upgrade
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
