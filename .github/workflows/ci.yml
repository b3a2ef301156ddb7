name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { node: '20.19', command: bash .ci/run }
          - { node: '22', command: npm ci && npm run test:runtime }
          - { node: '24', command: npm ci && npm run test:runtime }
    # The tests install Debian's packages and make network namespaces, so they run as its root.
    container:
      image: debian:bookworm
      options: --privileged
    steps:
      - run: |
          apt-get update
          apt-get install -y bzip2 ca-certificates curl git iproute2 maven \
            openjdk-17-jdk-headless python3-venv unzip xz-utils
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ${{ matrix.command }}
