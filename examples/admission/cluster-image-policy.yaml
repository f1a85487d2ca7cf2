# For Sigstore's policy-controller: admits the image only if signoff verify passed a run of it in the last day.
# Replace the image, the signer and the agent id with yours.
apiVersion: policy.sigstore.dev/v1beta1
kind: ClusterImagePolicy
metadata:
  name: release-bot-passed-signoff
spec:
  images:
    - glob: registry.example.org/release-bot**
  authorities:
    - signatureFormat: bundle
      keyless:
        identities:
          # A workflow of your own repository. Every caller of a reusable workflow shares that workflow's identity.
          - issuer: https://token.actions.githubusercontent.com
            subject: https://github.com/OWNER/REPOSITORY/.github/workflows/agent.yml@refs/heads/main
      attestations:
        - name: signoff-summary
          predicateType: https://slsa.dev/verification_summary/v1
          policy:
            type: rego
            data: |
              package sigstore

              import rego.v1

              default isCompliant := false

              isCompliant if {
                input.predicateType == "https://slsa.dev/verification_summary/v1"
                input.predicate.verifier.id == "https://github.com/signoff-ci/signoff"
                input.predicate.verificationResult == "PASSED"

                run := input.predicate["https://github.com/signoff-ci/signoff/run/v1"]
                run.agent == "spiffe://example.org/agent/release-bot"
                time.now_ns() < time.parse_rfc3339_ns(run.expires)

                age := time.now_ns() - time.parse_rfc3339_ns(input.predicate.timeVerified)
                age > time.parse_duration_ns("-5m")
                age < time.parse_duration_ns("24h")
              }
