---
scenario:
  name: prune_rendered_configs
