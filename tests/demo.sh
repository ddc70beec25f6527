#!/usr/bin/env bash
# Breaks a lab cluster, diagnoses it, repairs it and shows it healthy. `make demo` gives it the options of `up`.
set -euo pipefail

folder=.build/demo
lab() { python -m unstick_mco_lab "$@" --dir "$folder"; }
trap 'lab down' EXIT

export ANSIBLE_LOCALHOST_WARNING=false ANSIBLE_INVENTORY_UNPARSED_WARNING=false PYTHONWARNINGS=ignore
play() {
  printf '\n$ ansible-playbook %s\n' "$*"
  ansible-playbook "$@" -e "mco_kubeconfig=$folder/kubeconfig" -e "mco_ssh_config=$ssh_config" </dev/null
}

echo "Starting a lab cluster ..."
lab up "$@" >/dev/null
ssh_config=$(lab status | python -c 'import json, sys; print(json.load(sys.stdin)["ssh_config"])')

play unstick.mco.health_check -e mco_fail_on=never
play unstick.mco.remediate --diff -e mco_max_reboots=7 -e mco_allow_control_plane=true -e mco_registry_keep=blocked
play unstick.mco.health_check -e mco_fail_on=warning
