# Made by "go generate ./..." from the declaration of each option. Do not edit.
name: "signoff"
description: "Approve an AI agent's OpenShell sandbox, run it, and verify that the run was the approved one"
branding:
  icon: check-circle
  color: green

inputs:
  steps:
    description: "the STEPS to run, with commas between them, from:  (one a line)"
    default: "doctor,image,manifest,run,verify"
  json:
    description: "print one JSON document on standard output (true or false)"
    default: "false"
  output-file:
    description: "write the result to this FILE and not to standard output"
    default: "(not set)"
  binary:
    description: "the path of a signoff binary to use, in place of the release's or one built from the action's source"
    default: "(not set)"

outputs:
  exit-code:
    description: "0 passed, 1 a check refused, 2 bad usage or unreadable input, 3 could not check"
    value: ${{ steps.signoff.outputs.exit-code || steps.install.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: install
      name: Get signoff
      shell: bash
      env:
        SIGNOFF_INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/steps/install.sh"
    - id: signoff
      name: signoff chain
      shell: bash
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        SIGNOFF_INPUT_STEPS: ${{ inputs.steps }}
        SIGNOFF_INPUT_JSON: ${{ inputs.json }}
        SIGNOFF_INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
      run: exec "$BINARY" chain
