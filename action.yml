# Made by "go generate ./..." from the declaration of each option. Do not edit.
name: "signoff"
description: "Approve an AI agent's OpenShell sandbox, run it, and verify that the run was the approved one"
branding:
  icon: check-circle
  color: green

inputs:
  steps:
    description: "the STEPS to run, with commas between them, from: gateway, doctor, image, run, trace, ledger (one a line)"
    default: "doctor,image,manifest,run,verify"
  config:
    description: "gateway, doctor, image, run, trace: the FILE that describes the deployment (default signoff.yaml)"
    default: "(not set)"
  reconfigure:
    description: "gateway: change an existing gateway too: switch its audit export on, and give its providers the credentials in the environment (true or false)"
    default: "false"
  download-url:
    description: "gateway: the URL of the folder that holds OpenShell's release files"
    default: "https://github.com/NVIDIA/OpenShell/releases/download/v0.1.5"
  policy:
    description: "doctor: the reviewed policy FILE, in place of sandbox.policy"
    default: "(not set)"
  probe:
    description: "doctor: create one short-lived sandbox, and confirm that it blocks a request to example.com (true or false)"
    default: "false"
  strict:
    description: "doctor: fail on a warning of doctor's too (true or false)"
    default: "false"
  call-timeout:
    description: "doctor: the TIME that doctor gives openshell, docker or podman to answer"
    default: "8s"
  dir:
    description: "image, run, trace: the FOLDER through which steps hand work on"
    default: "signoff-out"
  key:
    description: "image, run, trace: the private KEY: a path, env://NAME, or keyless for this job's OIDC identity; a password is read from COSIGN_PASSWORD; a secret's PEM text works too"
    default: "keyless"
  allow-public-log:
    description: "image, run, trace: let keyless signing name a private repository in Sigstore's public logs, for good (true or false)"
    default: "false"
  signing-config:
    description: "image, run, trace: the signing config FILE of a private Sigstore deployment, for keyless signing"
    default: "(not set)"
  name:
    description: "image: the REPOSITORY to push to, with :TAG unless it is latest (default: image.name in signoff.yaml)"
    default: "(not set)"
  engine:
    description: "image: what builds a Containerfile: auto, docker, podman, buildah"
    default: "auto"
  image:
    description: "image: the REFERENCE of an image built elsewhere, to use in place of building one"
    default: "(not set)"
  signed-by:
    description: "image: with --image, sign nothing and check that this SIGNER has: a public key as a path or env://NAME, or \"keyless identity=URL issuer=URL [repository=URL] [ref=REF]\""
    default: "(not set)"
  trusted-root:
    description: "image, run: the Sigstore trusted root FILE, to check keyless signatures offline (default: fetch the public one)"
    default: "(not set)"
  certificate-identity:
    description: "run: the approver's keyless identity: the URL of the workflow, with @ref"
    default: "(not set)"
  certificate-identity-regexp:
    description: "run: a PATTERN that the whole keyless identity must match"
    default: "(not set)"
  certificate-oidc-issuer:
    description: "run: the URL of the keyless identity's issuer"
    default: "(not set)"
  certificate-oidc-issuer-regexp:
    description: "run: a PATTERN that the whole issuer must match"
    default: "(not set)"
  certificate-repository:
    description: "run: the REPOSITORY that the keyless signer ran in (default: this job's)"
    default: "(not set)"
  certificate-ref:
    description: "run: the REF that the keyless signer ran on, like refs/heads/main (default: this job's)"
    default: "(not set)"
  approval:
    description: "run: the REF of a published approval, or of the image that it is attached to"
    default: "(not set)"
  revocations:
    description: "run: the FILE of revoked manifests that signoff revoke writes"
    default: "(not set)"
  revoker:
    description: "run: the IDENTITY that signs the revocations, if it is not the approver: a public key as a path or env://NAME, or \"keyless identity=URL issuer=URL [repository=URL] [ref=REF]\""
    default: "(not set)"
  sandbox:
    description: "run: the NAME to give the sandbox (default: a new one for each run)"
    default: "(not set)"
  timeout:
    description: "run: the TIME that the agent may take (default: sandbox.timeout, or 1h)"
    default: "(not set)"
  log-file:
    description: "run: the FILE to which a remote gateway's events are shipped, in place of sandbox.log"
    default: "(not set)"
  log-wait:
    description: "run: the TIME that an event may take to reach the log"
    default: "20s"
  ocsf:
    description: "trace: an OCSF log FILE: JSON Lines or the supervisor's standard error, gzipped or not; more may follow (one a line)"
    default: "(not set)"
  sandbox-id:
    description: "trace: the ID or name of the sandbox, if the logs are of several"
    default: "(not set)"
  effective-policy:
    description: "trace: the FILE of the policy in force, from openshell sandbox get --policy-only"
    default: "(not set)"
  policy-revision:
    description: "trace: that policy's REVISION"
    default: "(not set)"
  image-digest:
    description: "trace: the DIGEST of the image that ran"
    default: "(not set)"
  acs-decisions:
    description: "trace: the FILE of the ACS layer's decisions: a JSON array or JSON Lines"
    default: "(not set)"
  ledger:
    description: "ledger: the ledger: the PATH of a SQLite file, or a postgres:// URL, whose password is best given in PGPASSWORD"
    default: "(not set)"
  json:
    description: "print one JSON document on standard output (true or false)"
    default: "false"
  output-file:
    description: "write the result to this FILE and not to standard output"
    default: "(not set)"
  signoff-binary:
    description: "the path of a signoff binary to use, in place of the release's or one built from the action's source"
    default: "(not set)"

outputs:
  gateway:
    description: "the name of the active gateway"
    value: ${{ steps.signoff.outputs.gateway }}
  openshell-path:
    description: "the path of the openshell command"
    value: ${{ steps.signoff.outputs.openshell-path }}
  openshell-version:
    description: "the version of the openshell command"
    value: ${{ steps.signoff.outputs.openshell-version }}
  image:
    description: "the signed image, as repository@digest"
    value: ${{ steps.signoff.outputs.image }}
  digest:
    description: "the signed image's digest"
    value: ${{ steps.signoff.outputs.digest }}
  outcome:
    description: "how the agent ended: exited, timed-out, cancelled or lost"
    value: ${{ steps.signoff.outputs.outcome }}
  agent-exit-code:
    description: "the agent's exit status, if it exited"
    value: ${{ steps.signoff.outputs.agent-exit-code }}
  manifest-id:
    description: "the id of the manifest that the run was under"
    value: ${{ steps.signoff.outputs.manifest-id }}
  sandbox-id:
    description: "the id of the sandbox"
    value: ${{ steps.signoff.outputs.sandbox-id }}
  bundle-hash:
    description: "the hash of the policy bundle in force"
    value: ${{ steps.signoff.outputs.bundle-hash }}
  added:
    description: "how many events were new"
    value: ${{ steps.signoff.outputs.added }}
  duplicates:
    description: "how many events the ledger had already"
    value: ${{ steps.signoff.outputs.duplicates }}
  rejected:
    description: "how many lines could not be read"
    value: ${{ steps.signoff.outputs.rejected }}
  head:
    description: "the digest at the end of the ledger's chain; keep it for ledger verify --head"
    value: ${{ steps.signoff.outputs.head }}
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
        SIGNOFF_INPUT_SIGNOFF_BINARY: ${{ inputs.signoff-binary }}
      run: bash "$GITHUB_ACTION_PATH/steps/install.sh"
    - id: signoff
      name: signoff chain
      shell: bash
      env:
        BINARY: ${{ steps.install.outputs.binary }}
        SIGNOFF_INPUT_STEPS: ${{ inputs.steps }}
        SIGNOFF_INPUT_CONFIG: ${{ inputs.config }}
        SIGNOFF_INPUT_RECONFIGURE: ${{ inputs.reconfigure }}
        SIGNOFF_INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
        SIGNOFF_INPUT_POLICY: ${{ inputs.policy }}
        SIGNOFF_INPUT_PROBE: ${{ inputs.probe }}
        SIGNOFF_INPUT_STRICT: ${{ inputs.strict }}
        SIGNOFF_INPUT_CALL_TIMEOUT: ${{ inputs.call-timeout }}
        SIGNOFF_INPUT_DIR: ${{ inputs.dir }}
        SIGNOFF_INPUT_KEY: ${{ inputs.key }}
        SIGNOFF_INPUT_ALLOW_PUBLIC_LOG: ${{ inputs.allow-public-log }}
        SIGNOFF_INPUT_SIGNING_CONFIG: ${{ inputs.signing-config }}
        SIGNOFF_INPUT_NAME: ${{ inputs.name }}
        SIGNOFF_INPUT_ENGINE: ${{ inputs.engine }}
        SIGNOFF_INPUT_IMAGE: ${{ inputs.image }}
        SIGNOFF_INPUT_SIGNED_BY: ${{ inputs.signed-by }}
        SIGNOFF_INPUT_TRUSTED_ROOT: ${{ inputs.trusted-root }}
        SIGNOFF_INPUT_CERTIFICATE_IDENTITY: ${{ inputs.certificate-identity }}
        SIGNOFF_INPUT_CERTIFICATE_IDENTITY_REGEXP: ${{ inputs.certificate-identity-regexp }}
        SIGNOFF_INPUT_CERTIFICATE_OIDC_ISSUER: ${{ inputs.certificate-oidc-issuer }}
        SIGNOFF_INPUT_CERTIFICATE_OIDC_ISSUER_REGEXP: ${{ inputs.certificate-oidc-issuer-regexp }}
        SIGNOFF_INPUT_CERTIFICATE_REPOSITORY: ${{ inputs.certificate-repository }}
        SIGNOFF_INPUT_CERTIFICATE_REF: ${{ inputs.certificate-ref }}
        SIGNOFF_INPUT_APPROVAL: ${{ inputs.approval }}
        SIGNOFF_INPUT_REVOCATIONS: ${{ inputs.revocations }}
        SIGNOFF_INPUT_REVOKER: ${{ inputs.revoker }}
        SIGNOFF_INPUT_SANDBOX: ${{ inputs.sandbox }}
        SIGNOFF_INPUT_TIMEOUT: ${{ inputs.timeout }}
        SIGNOFF_INPUT_LOG_FILE: ${{ inputs.log-file }}
        SIGNOFF_INPUT_LOG_WAIT: ${{ inputs.log-wait }}
        SIGNOFF_INPUT_OCSF: ${{ inputs.ocsf }}
        SIGNOFF_INPUT_SANDBOX_ID: ${{ inputs.sandbox-id }}
        SIGNOFF_INPUT_EFFECTIVE_POLICY: ${{ inputs.effective-policy }}
        SIGNOFF_INPUT_POLICY_REVISION: ${{ inputs.policy-revision }}
        SIGNOFF_INPUT_IMAGE_DIGEST: ${{ inputs.image-digest }}
        SIGNOFF_INPUT_ACS_DECISIONS: ${{ inputs.acs-decisions }}
        SIGNOFF_INPUT_LEDGER: ${{ inputs.ledger }}
        SIGNOFF_INPUT_JSON: ${{ inputs.json }}
        SIGNOFF_INPUT_OUTPUT_FILE: ${{ inputs.output-file }}
      run: exec "$BINARY" chain
