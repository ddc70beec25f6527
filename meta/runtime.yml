---
requires_ansible: ">=2.16.0"
action_groups:
  mco:
    - clean_daemon_env
    - clean_registry_sources
    - config_diff_info
    - diagnosis_info
    - fix_generated_configs
    - force_validate_node
    - health_check
    - merge_kubelet_configs
    - node_drift_info
    - pool_info
    - pool_wait
    - preflight
    - prune_rendered_configs
    - reannotate_node
    - recover_nodes
    - recreate_rendered_config
    - remediate
    - repair_node_os
    - restore_node_files
    - revive_node
    - uncordon_nodes
    - undo
