name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # Debian has irstlm, sctk and chromium as packages
    steps:
      - uses: actions/checkout@v4
      - run: bash .ci/run

  quick:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    env:
      PYTHONUTF8: "1" # the tests write their own small files with no encoding named
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install . pytest
      - run: ctcdecode eval demo --max-error-rate 20
      - run: pytest -q tests/decoders tests/search tests/spotting tests/tokens
