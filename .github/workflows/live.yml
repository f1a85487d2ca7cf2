name: live

# The only test that meets a real OpenShell gateway.
on:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"

permissions: {}

concurrency:
  group: live

jobs:
  chain:
    name: the chain on OpenShell
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version: "1.26"
      - name: Install OpenShell and start a gateway
        uses: ./steps/gateway
      - name: Repeat that, which must change nothing
        uses: ./steps/gateway
      - run: go test -tags live -run '^TestLive$' -timeout 35m -v ./cmd/action
        env:
          SIGNOFF_TEST_STRICT: "1" # fail, and do not skip, if there is no gateway
      - name: Show the gateway's log
        if: failure()
        run: tail -n 300 "${XDG_STATE_HOME:-$HOME/.local/state}/signoff/gateway/gateway.log"
