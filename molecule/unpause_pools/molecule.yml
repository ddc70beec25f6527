---
scenario:
  name: unpause_pools
