---
profile: production
exclude_paths: [.build, .venv]
kinds:
  - tasks: "**/molecule/_lab/{command,status}.yml"
  - vars: "**/molecule/*/vars.yml"
  - inventory: "**/molecule/*/inventory.yml"
  # A collection's file of this name only points to its dependencies; the linter takes it for an image's definition.
  - yaml: "**/meta/execution-environment.yml"
