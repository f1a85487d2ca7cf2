name: stand-in for docker/login-action
description: The test's registry wants no login
runs:
  using: composite
  steps:
    - {shell: bash, run: "true"}
