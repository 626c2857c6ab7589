name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    outputs:
      starts: ${{ steps.starts.outputs.list }}
    steps:
      - uses: actions/checkout@v4
      - id: starts
        run: echo "list=$(find scenarios/starts -mindepth 1 -maxdepth 1 -printf '%f\n' | jq -Rnc '[inputs]')" >> "$GITHUB_OUTPUT"
      - run: cargo build --release --locked
      - uses: actions/upload-artifact@v4
        with:
          name: provoke
          path: target/release/provoke

  # Every scenario, those that `cargo test` leaves out included. A skipped one exits 3, and so fails the job.
  scenarios:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/provoke
      - run: |
          pipx install 'moto[server]==5.2.7'
      - run: provoke run scenarios --snapshots snapshots --jobs 2 --junit scenarios.xml --summary "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        run: provoke run scenarios --fixed --snapshots snapshots --jobs 2 --junit fixed.xml --summary "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: scenarios
          path: "*.xml"

  # What takes too long for every change.
  slow:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/install
      - run: cargo test --locked --test cli report::a_bundle_for_each -- --ignored

  fuzz:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        start: ${{ fromJSON(needs.build.outputs.starts) }}
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/provoke
      - uses: actions/cache/restore@v4
        with:
          path: out/corpus
          key: corpus-${{ matrix.start }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.start }}-
      # A finding is exit status 1. It is the merge that reports it.
      - run: >-
          provoke fuzz scenarios/starts/${{ matrix.start }} --time 20m --shard ${{ matrix.shard }}/2
          --corpus out/corpus --out out || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.start }}-${{ matrix.shard }}
          path: out
          retention-days: 1

  merge:
    needs: [build, fuzz]
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        start: ${{ fromJSON(needs.build.outputs.starts) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/provoke
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-${{ matrix.start }}-*
          path: shards
      - run: provoke merge shards/* --out out --junit fuzz.xml --summary "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: out/corpus
          key: corpus-${{ matrix.start }}-${{ github.run_id }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.start }}
          path: |
            out
            fuzz.xml

  # The action that a provider's own repository uses, on an API with no description.
  whole-provider:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/fuzz
        with:
          provider: azurerm=4.74.0
          name: azurerm
