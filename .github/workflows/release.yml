# A tag such as v0.1.0 builds an archive, a wheel and an npm package for each platform, tries each,
# and drafts a release with them. It publishes to no registry.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-latest, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, ending: .exe }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: "1.95"
      PROGRAM: skillflow${{ matrix.ending }}
      # Where a crate made by `init --rust` gets skillflow from.
      SKILLFLOW_SOURCE: git+${{ github.server_url }}/${{ github.repository }}#${{ github.sha }}
      # Its ready-made objects spare Windows an assembler.
      AWS_LC_SYS_PREBUILT_NASM: 1
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET"
      - run: pipx install maturin
      - run: packaging/build "$TARGET"
      - name: Try it
        run: |
          mkdir -p "skillflow-$TARGET/completions"
          cp "target/$TARGET/dist/$PROGRAM" README.md LICENSE-* "skillflow-$TARGET"
          program="skillflow-$TARGET/$PROGRAM"
          [[ $GITHUB_REF_TYPE != tag || $("$program" --version) == "skillflow ${GITHUB_REF_NAME#v}" ]] || exit 1
          "$program" --demo ask "log in by email, order a VIP product, pay with balance, check the order status is PAID"
          "$program" --demo run plans --jobs 8
      - name: Install the packages
        # This one is built on another processor, whose pip and npm would refuse it.
        if: matrix.target != 'x86_64-apple-darwin'
        run: |
          pipx run --spec target/packages/*.whl skillflow --demo run plans --jobs 8
          npm install --prefix from-npm ./target/packages/*.tgz
          from-npm/node_modules/.bin/skillflow --demo run plans --jobs 8
      - name: Pack it
        run: |
          cd "skillflow-$TARGET"
          "./$PROGRAM" completions bash > completions/skillflow.bash
          "./$PROGRAM" completions zsh > completions/_skillflow
          "./$PROGRAM" completions fish > completions/skillflow.fish
          "./$PROGRAM" completions powershell > completions/skillflow.ps1
          cd ..
          cp -r target/packages archives
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "archives/skillflow-$TARGET.zip" "skillflow-$TARGET"
          else
            tar czf "archives/skillflow-$TARGET.tar.gz" "skillflow-$TARGET"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: archives/*

  draft:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      - run: |
          sha256sum skillflow-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --repo "$GITHUB_REPOSITORY" --notes "" skillflow-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
