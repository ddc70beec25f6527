---
# For mco_canary_gate. It needs oc, and a kubeconfig whose current context is this cluster.
- name: Wait until Ceph is healthy after the update of {{ rollout_canary }}
  ansible.builtin.command:
    argv: [oc, get, cephcluster, --namespace=openshift-storage, "--output=jsonpath={.items[0].status.ceph.health}"]
  environment:
    KUBECONFIG: "{{ mco_kubeconfig | default(lookup('ansible.builtin.env', 'KUBECONFIG')) }}"
  register: ceph
  until: ceph.stdout == 'HEALTH_OK'
  retries: 60
  delay: 30
  changed_when: false
