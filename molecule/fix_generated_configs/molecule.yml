---
scenario:
  name: fix_generated_configs
