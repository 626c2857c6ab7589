#!/usr/bin/env bash
# The step of action.yml that fuzzes. Its exit status is provoke's.
set -euo pipefail

home=$RUNNER_TEMP/provoke
mapfile -t arguments < <(grep -v '^[[:space:]]*$' <<<"$ARGUMENTS")
mkdir -p "$home/out"
exec "$home/bin/provoke" fuzz --provider "$PROVIDER" --time "$TIME" --corpus "$home/corpus" --out "$home/out" \
  --junit "$home/out/fuzz.xml" --summary "$GITHUB_STEP_SUMMARY" "${arguments[@]}"
