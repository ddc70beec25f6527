---
# The runner reaches the cluster, and has git, oc, ansible-core and this collection.
name: preflight
"on": pull_request
permissions:
  contents: read
jobs:
  preflight:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Judge the change
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          READ_ONLY_KUBECONFIG: ${{ secrets.READ_ONLY_KUBECONFIG }}
        run: |
          (umask 077 && printenv READ_ONLY_KUBECONFIG >"$RUNNER_TEMP/kubeconfig")
          bash ci/preflight.sh "$BASE" overlays/prod \
            -e mco_kubeconfig="$RUNNER_TEMP/kubeconfig" -e mco_reject_control_plane=true
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: preflight
          path: reports
