---
scenario:
  name: uncordon_nodes
