---
- name: Converge
  hosts: mco_clusters
  roles:
    - unstick.mco.rollout
  post_tasks:
    - name: Your gate saw each canary
      ansible.builtin.assert:
        that: gated_canaries == ['worker-1', 'infra-0']
      when: rollout_result.state == 'done'
