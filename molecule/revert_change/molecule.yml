---
scenario:
  name: revert_change
