---
galaxy_info:
  author: The unstick.mco contributors
  description: Make one report of the artifacts of earlier AWX jobs
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
