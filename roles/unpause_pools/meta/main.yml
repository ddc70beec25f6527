---
galaxy_info:
  author: The unstick.mco contributors
  description: Unpause pools that someone else paused
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
