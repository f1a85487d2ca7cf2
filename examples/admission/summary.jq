# Given the envelopes that cosign verified, true if one is a fresh, passing summary for $agent.
any(
  .[].payload | @base64d | fromjson;
  .predicateType == "https://slsa.dev/verification_summary/v1" and (
    .predicate
    | .["https://github.com/signoff-ci/signoff/run/v1"] as $run
    | .verifier.id == "https://github.com/signoff-ci/signoff"
      and .verificationResult == "PASSED"
      and $run.agent == $agent
      and now < ($run.expires | fromdate)
      and (now - (.timeVerified | fromdate) | -300 < . and . < $max_age)
  )
)
