name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/voiced
            ~/.cache/voiced-ci
          key: models-${{ hashFiles('models/*.toml', '.ci/run') }}
      - run: .ci/run
        shell: bash -el {0}
