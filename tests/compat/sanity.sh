#!/usr/bin/env bash
# The packaging checks, on the built collection. Run it as `make sanity`.
set -euo pipefail

root=$PWD
export PATH=$root/.build/venvs/sanity/bin:$PATH
# Outside the checkout, since ansible-test skips whatever git ignores.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export ANSIBLE_COLLECTIONS_PATH=$work

antsibull-changelog lint-changelog-yaml changelogs/changelog.yaml
ansible-galaxy collection build --output-path "$work"
ansible-galaxy collection install "$work"/unstick-mco-*.tar.gz --collections-path "$work"

cd "$work/ansible_collections/unstick/mco"
mkdir tests
cp -r "$root/tests/config.yml" tests/
cp "$root/galaxy.yml" .

# These eight download a pip bootstrap of their own, so they cannot run offline.
ansible-test sanity --local --python 3.13 \
  --skip-test={ansible-doc,changelog,import,pep8,pylint,runtime-metadata,validate-modules,yamllint}

validator=$(python -c 'import ansible_test; print(ansible_test.__path__[0])')/_util/controller/sanity/validate-modules
PYTHONPATH=$validator python "$validator/validate.py" --arg-spec --collection ansible_collections/unstick/mco \
  --collection-version "$(sed -n 's/^version: //p' galaxy.yml)" plugins/modules/*.py
echo "validate-modules: passed"

antsibull-docs lint-collection-docs --plugin-docs --validate-collection-refs self .
echo "antsibull-docs: passed"

cd "$work"
printf '[galaxy-importer]\nRUN_ANSIBLE_LINT = False\n' > importer.cfg
GALAXY_IMPORTER_CONFIG=importer.cfg python -m galaxy_importer.main unstick-mco-*.tar.gz > importer.log 2>&1 ||
  { cat importer.log; exit 1; }
if grep -E '^(WARNING|ERROR)' importer.log; then exit 1; fi
echo "galaxy-importer: passed"
