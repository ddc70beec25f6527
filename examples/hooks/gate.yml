---
# For mco_canary_gate. It needs oc, and a login that may read the CephCluster.
- name: Wait until Ceph is healthy after the update of {{ rollout_canary }}
  ansible.builtin.command:
    argv: [oc, get, cephcluster, --namespace=openshift-storage, "--output=jsonpath={.items[0].status.ceph.health}"]
  environment:
    KUBECONFIG: "{{ mco_kubeconfig }}"
  register: ceph
  until: ceph.stdout == 'HEALTH_OK'
  retries: 60
  delay: 30
  changed_when: false
