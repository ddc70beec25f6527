---
galaxy_info:
  author: The unstick.mco contributors
  description: Roll a change out canary first, and take it back if a node fails
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
