name: provoke fuzz
description: Fuzzes a whole provider, goes on from the last run's corpus, and fails on a new finding.
inputs:
  provider:
    description: What --provider takes, such as acme/acme=./terraform-provider-acme.
    required: true
  time:
    description: How long to search. Confirming takes up to a quarter more than this, on top.
    default: 30m
  arguments:
    description: Further arguments of `provoke fuzz`, one on each line.
    default: ""
  name:
    description: Names the corpus and the artifact. Give each job that uses this action its own.
    default: provoke
runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        digest=$(find Cargo.toml Cargo.lock harness -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest%% *}" >> "$GITHUB_OUTPUT"
    - id: binary
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/provoke/bin
        key: provoke-binary-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: ${{ steps.binary.outputs.cache-hit != 'true' }}
      shell: bash
      run: cargo install --locked --root "$RUNNER_TEMP/provoke" --path "$GITHUB_ACTION_PATH/../../../harness"
    - if: ${{ steps.binary.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/provoke/bin
        key: provoke-binary-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/provoke/corpus
        key: ${{ inputs.name }}-corpus-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ inputs.name }}-corpus-
    # Ubuntu 24.04 forbids the sandbox's user namespace. Older systems have no such setting.
    - shell: bash
      run: sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
    - shell: bash
      env:
        PROVIDER: ${{ inputs.provider }}
        TIME: ${{ inputs.time }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: bash "$GITHUB_ACTION_PATH/fuzz.sh"
    - if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/provoke/corpus
        key: ${{ inputs.name }}-corpus-${{ github.run_id }}-${{ github.run_attempt }}
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}-findings
        path: ${{ runner.temp }}/provoke/out
