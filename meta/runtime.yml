---
requires_ansible: ">=2.16.0"
action_groups:
  mco:
    - clean_daemon_env
    - clean_registry_sources
    - config_diff_info
    - diagnosis_info
    - fix_generated_configs
    - health_check
    - merge_kubelet_configs
    - pool_info
    - pool_wait
    - preflight
    - prune_rendered_configs
    - remediate
    - undo
