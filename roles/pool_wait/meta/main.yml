---
galaxy_info:
  author: The unstick.mco contributors
  description: Wait until a change is rendered and rolled out
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
