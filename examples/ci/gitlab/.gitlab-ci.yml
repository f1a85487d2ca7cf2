include:
  - local: signoff.gitlab-ci.yml

policy:
  extends: .signoff-policy

agent:
  extends: .signoff-chain
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    SIGNOFF_KEY: keyless # or $SIGNING_KEY, a variable that holds a key; self-managed GitLab needs one

deploy:
  stage: deploy
  needs: [agent]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - test "$SIGNOFF_OUT_VERDICT" = pass
    - echo "deploying $SIGNOFF_OUT_IMAGE"
