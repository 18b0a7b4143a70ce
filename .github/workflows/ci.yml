name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      # Tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install
      - run: cargo test --workspace --locked --no-fail-fast
      - run: cargo test --workspace --locked --test powershell -- --ignored

  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup toolchain install
      - name: The command
        run: cargo install --path crates/skill-cli --locked --root dist
      - name: The wheel
        working-directory: crates/skill-python
        run: |
          python -m pip install maturin==1.17.3
          maturin build --release --locked --out ../../dist
      - name: The npm package
        working-directory: crates/skill-node
        run: |
          npm ci
          npm pack --pack-destination ../../dist
      - uses: actions/upload-artifact@v4
        with:
          name: skillgate-${{ matrix.os }}
          path: dist
