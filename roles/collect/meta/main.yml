---
galaxy_info:
  author: The unstick.mco contributors
  description: Save a small dump without secrets, for a ticket
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
