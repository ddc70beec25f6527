---
galaxy_info:
  author: The unstick.mco contributors
  description: Tell why nodes rebooted, rollout by rollout
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
