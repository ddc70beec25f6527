---
- name: Converge
  hosts: mco_clusters
  vars:
    report: "{{ lookup('file', mco_report_dir ~ '/lab.json') | from_json }}"
  tasks:
    - name: Judge readiness to upgrade
      ansible.builtin.include_role:
        name: unstick.mco.preflight

    - name: Judge an ordinary change
      ansible.builtin.include_role:
        name: unstick.mco.preflight
      vars:
        mco_manifests: "{{ playbook_dir }}/manifests"

    - name: It reboots the workers, and no master
      ansible.builtin.assert:
        that:
          - (report.impact | items2dict(key_name='pool', value_name='action')).worker == 'reboot'
          - (report.impact | items2dict(key_name='pool', value_name='nodes')).master == 0

    - name: Judge the change that starts incident E
      block:
        - name: Run the role
          ansible.builtin.include_role:
            name: unstick.mco.preflight
          vars:
            mco_manifests:
              apiVersion: config.openshift.io/v1
              kind: Image
              metadata:
                name: cluster
              spec:
                registrySources:
                  insecureRegistries: [""]
      rescue:
        - name: Note the rejection
          ansible.builtin.set_fact:
            rejection: "{{ ansible_failed_result.msg }}"

    - name: It is rejected, and the report was written first
      ansible.builtin.assert:
        that:
          - "'not cleared for this change' in rejection | default('')"
          - report.findings | selectattr('new') | map(attribute='rule') | list == ['registry_entry_invalid']
