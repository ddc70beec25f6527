---
scenario:
  name: clean_registry_sources
