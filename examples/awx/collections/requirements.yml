---
collections:
  - name: https://github.com/unstick/mco.git
    type: git
    version: main
