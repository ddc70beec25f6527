---
galaxy_info:
  author: The unstick.mco contributors
  description: Free the pods that block a drain
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
