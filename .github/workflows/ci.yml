name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", jobs: core slow }
          - { python: "3.11", jobs: oldest }
          - { python: "3.13", jobs: core }
          - { python: "3.x", jobs: newest }
          - { python: "3.11", jobs: frameworks }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run ${{ matrix.jobs }}
