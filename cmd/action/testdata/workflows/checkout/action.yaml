name: stand-in for actions/checkout
description: Clones the test's repository, or copies the signoff actions to the given path
inputs:
  path: {description: Where the signoff actions go, default: ""}
runs:
  using: composite
  steps:
    - shell: bash
      env: {TO: "${{ inputs.path }}"}
      run: |
        if [ -n "$TO" ]; then
          mkdir -p "$TO" && cp -R "$TEST_ACTIONS/." "$TO"
        else
          git clone -q "$TEST_REPOSITORY" .
        fi
