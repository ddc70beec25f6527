---
collections:
  - name: https://git.example.com/ops/unstick-mco.git  # your clone of this collection
    type: git
    version: main
