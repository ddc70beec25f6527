---
galaxy_info:
  author: The unstick.mco contributors
  description: Correct the registry lists of the Image config
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
