---
scenario:
  name: recover_nodes
