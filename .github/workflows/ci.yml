name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      # Tests compare output with files in the repository, line ends included.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - name: Let the tests attach to the programs that they start
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.yama.ptrace_scope=0
      - run: cargo test --locked

  every-check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable && rustup component add clippy rustfmt
      - name: Install perf, which Ubuntu packages for each kernel
        run: sudo apt-get update -q && sudo apt-get install -qy "linux-tools-$(uname -r)"
      - name: Let the tests attach to and profile the programs that they start
        run: sudo sysctl kernel.yama.ptrace_scope=0 kernel.perf_event_paranoid=1
      - run: bash .ci/run

  binaries:
    if: startsWith(github.ref, 'refs/tags/v')
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was built with, or a later one.
          - { os: ubuntu-22.04, program: stackfrac }
          - { os: ubuntu-22.04-arm, program: stackfrac }
          - { os: macos-latest, program: stackfrac }
          - { os: windows-latest, program: stackfrac.exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup default stable
      - run: cargo build --release --locked
      - name: Pack
        run: |
          name="stackfrac-$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          mkdir "$name"
          cp "target/release/${{ matrix.program }}" README.md LICENSE-* "$name"
          tar czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: stackfrac-*.tar.gz
          if-no-files-found: error

  release:
    needs: [test, every-check, binaries]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes stackfrac-*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
