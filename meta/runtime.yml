---
requires_ansible: ">=2.16.0"
action_groups:
  mco:
    - clean_daemon_env
    - clean_registry_sources
    - diagnosis_info
    - health_check
    - pool_info
    - remediate
