#!/usr/bin/env bash
# Passes only if signoff verify passed a recent run of this agent in this image. Needs cosign 3 and jq.
#
#   check-summary.sh IMAGE@DIGEST AGENT-ID MAX-AGE-IN-SECONDS COSIGN-FLAG...
#
# The flags say who signs summaries: --key, or the --certificate flags.
set -euo pipefail
image=$1 agent=$2 max_age=$3
shift 3

if [[ $image != *@sha256:* ]]; then
  echo "name the image by digest: a tag can move between this check and the deploy" >&2
  exit 2
fi

# Not cosign's --policy, which fails if any summary does: an image keeps the summaries of all its earlier runs.
cosign verify-attestation --type https://slsa.dev/verification_summary/v1 "$@" "$image" |
  jq --slurp --exit-status --arg agent "$agent" --argjson max_age "$max_age" --from-file "$(dirname "$0")/summary.jq"
