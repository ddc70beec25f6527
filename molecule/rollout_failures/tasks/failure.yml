---
- name: Roll the change out
  block:
    - name: Run the role
      ansible.builtin.include_role:
        name: unstick.mco.rollout
      vars:
        rollout_manifests: "{{ change.manifest }}"
        rollout_canary_gate: tasks/gate.yml
  rescue:
    - name: Look at the lab
      ansible.builtin.import_tasks: ../../_lab/status.yml

- name: The run failed and said why, one node was touched, and the cluster is as it was
  ansible.builtin.assert:
    that:
      - rollout_result is failed
      - change.why in rollout_result.msg
      - rollout_result.state == 'taken_back'
      - rollout_result.status == 'healthy'
      - lab_status.converged
      - lab_status.pools == pools_before
      - lab_status.reboots['worker-0'] == 2
      - lab_status.total_reboots == 2
    fail_msg: "{{ rollout_result.msg | default('') }} {{ lab_status | to_json }}"
