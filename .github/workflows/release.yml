name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The older system gives a binary that runs on any glibc from 2.35.
  build:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --release --locked
      - run: target/release/provoke run scenarios/eks/cluster-without-created-at
      - run: |
          mkdir dist
          tar -czf dist/provoke-x86_64-linux.tar.gz LICENSE README.md -C target/release provoke
          cd dist && sha256sum provoke-x86_64-linux.tar.gz > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with:
          name: provoke-x86_64-linux
          path: dist

  # A draft, which a maintainer publishes.
  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: provoke-x86_64-linux
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
