---
history_source: "{{ mco_source | default('') }}"
history_pools: "{{ mco_pools | default('') }}"
history_most_rollouts: "{{ mco_most_rollouts | default('') }}"
history_report_dir: "{{ mco_report_dir | default('') }}"
