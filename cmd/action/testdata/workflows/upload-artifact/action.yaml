name: stand-in for actions/upload-artifact
description: Copies the paths to where the test looks
inputs:
  path: {description: One path a line}
runs:
  using: composite
  steps:
    - shell: bash
      env: {PATHS: "${{ inputs.path }}"}
      run: for path in $PATHS; do [ ! -e "$path" ] || cp -R "$path" "$TEST_ARTIFACTS"; done
