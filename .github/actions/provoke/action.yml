name: provoke
description: Puts the provoke that this workflow built on PATH, and allows its sandbox.
runs:
  using: composite
  steps:
    - uses: actions/download-artifact@v4
      with:
        name: provoke
        path: ${{ runner.temp }}/bin
    - shell: bash
      run: |
        chmod +x "$RUNNER_TEMP/bin/provoke"
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
        sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
