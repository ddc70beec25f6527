#!/usr/bin/env bash
# Judges FOLDER as it is checked out. An object that it had at the commit BASE, and has no longer, is a deletion.
# Usage: preflight.sh BASE FOLDER [more arguments of ansible-playbook]
set -euo pipefail
base=$1 folder=$2
shift 2

names() {
  [ -n "$(find "$1" -type f 2>/dev/null)" ] || return 0
  if [ -f "$1/kustomization.yaml" ]; then oc kustomize "$1"; else
    find "$1" -type f \( -name '*.yaml' -o -name '*.yml' \) -exec sh -c 'cat "$1"; printf "\n---\n"' - {} \;
  fi | oc label --local --overwrite -f - seen=yes -o name | sort -u
}

before=$(mktemp -d)
trap 'rm -rf "$before"' EXIT
git archive "$base" | tar -x -C "$before"
names "$before/$folder" >"$before/.old"
names "$folder" >"$before/.new"

kinds='machineconfig|machineconfigpool|kubeletconfig|containerruntimeconfig'
kinds+='|image(digest|tag)mirrorset|imagecontentsourcepolicy|clusterimagepolicy'
deletions=$(comm -23 "$before/.old" "$before/.new" | { grep -E "^($kinds)\." || true; } | paste -sd,)
manifests=$(if [ -s "$before/.new" ]; then echo "$folder"; fi)

ansible-playbook unstick.mco.preflight -e "mco_manifests='$manifests' mco_deletions='$deletions'" \
  -e mco_report_dir=reports "$@"
