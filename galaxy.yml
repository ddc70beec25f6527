---
namespace: unstick
name: mco
version: 1.1.0
readme: README.md
authors:
  - The unstick.mco contributors
description: Diagnose, repair and prevent stuck MachineConfigPools on OpenShift and OKD
license:
  - GPL-3.0-or-later
tags: [infrastructure, monitoring, openshift, okd, kubernetes]
repository: https://git.example.com/unstick/mco  # a placeholder until the collection is published
build_ignore:
  - ".*"
  - "*.tar.gz"
  - Makefile
  - molecule
  - pyproject.toml
  - requirements-dev.txt
  - tests
  - unstick_mco_lab
