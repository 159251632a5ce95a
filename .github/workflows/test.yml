name: Test
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The upgrade tests deploy earlier releases from the history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo modprobe br_netfilter
      # The sandbox needs root, and no cluster but its own.
      - run: sudo env "PATH=$PATH" .ci/run
