---
scenario:
  name: unblock_drains
