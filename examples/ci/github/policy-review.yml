# Shows on a pull request what its policy newly permits. It needs no secret, so it works for forks too.
name: policy review
on:
  pull_request:
    paths: [policy.yaml]
permissions: {}

jobs:
  policy:
    runs-on: ubuntu-latest
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {fetch-depth: 2, persist-credentials: false}
      - name: Read the policy of the base branch
        # HEAD is the pull request merged into its base. Where there was no policy, nothing was permitted.
        run: |
          git show HEAD^:policy.yaml >"$RUNNER_TEMP/base.yaml" || echo 'version: 1' >"$RUNNER_TEMP/base.yaml"
      - uses: OWNER/signoff/steps/policy@REF
        with: {command: check, file: policy.yaml}
      - uses: OWNER/signoff/steps/policy@REF # fails if anything is newly permitted
        with:
          command: diff
          old: ${{ runner.temp }}/base.yaml
          new: policy.yaml
