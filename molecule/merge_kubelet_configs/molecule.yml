---
scenario:
  name: merge_kubelet_configs
