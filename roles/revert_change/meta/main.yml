---
galaxy_info:
  author: The unstick.mco contributors
  description: Take back the change that a finding blames
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
