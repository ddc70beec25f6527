---
# The image has git, oc, ansible-core and this collection. READ_ONLY_KUBECONFIG is a variable of the type File.
preflight:
  image: $PREFLIGHT_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - >-
      bash ci/preflight.sh "$CI_MERGE_REQUEST_DIFF_BASE_SHA" overlays/prod
      -e mco_kubeconfig="$READ_ONLY_KUBECONFIG" -e mco_reject_control_plane=true
  artifacts:
    when: always
    paths: [reports]
