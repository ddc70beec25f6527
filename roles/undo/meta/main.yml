---
galaxy_info:
  author: The unstick.mco contributors
  description: List the recorded runs, or revert one
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
