# A tag such as v0.1.0 drafts a release with an archive for each platform. A run by hand only builds and tries them.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      # Each on its own kind of machine, as the binaries write their completions and are then tried.
      matrix:
        include:
          # The container, not the runner, sets the oldest glibc that the binaries need.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, container: "ubuntu:22.04" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "ubuntu:22.04" }
          - { target: x86_64-apple-darwin, runner: macos-26-intel }
          - { target: aarch64-apple-darwin, runner: macos-26 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    env:
      TARGET: ${{ matrix.target }}
      # Otherwise the C code is built for the runner's own macOS.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
    steps:
      - name: Give the container its tools
        if: matrix.container
        run: |
          apt-get update -qq
          apt-get install -qq -y --no-install-recommends build-essential ca-certificates curl git
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none --no-modify-path
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Install Rust
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          rustup default stable

      - name: Build the archive
        run: packaging/archive --target "$TARGET" --out archives

      - name: Install from the archive, and examine the result
        if: runner.os != 'Windows'
        run: |
          export HOME=$RUNNER_TEMP/home
          mkdir "$HOME"
          tar -xzf archives/*.tar.gz -C "$HOME" --strip-components 1
          "$HOME/install.sh" --host claude --host copilot
          "$HOME/.local/bin/tellonce" doctor

      - name: Install from the archive on Windows, and examine the result
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Expand-Archive (Get-Item archives/*.zip) $env:RUNNER_TEMP
          & (Get-Item $env:RUNNER_TEMP/tellonce-*/install.ps1) -Mode enforce
          $tellonce = "$env:USERPROFILE/.tellonce/bin/tellonce.exe"
          & $tellonce install --host claude --host copilot
          & $tellonce doctor

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: archives/*
          if-no-files-found: error

  release:
    if: github.event_name == 'push'
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: archives
          merge-multiple: true

      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" archives/* --draft --verify-tag --generate-notes
