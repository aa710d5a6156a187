# A nightly campaign in shards. Include this file from .gitlab-ci.yml, and add a pipeline schedule.
# Set the variables DISSENT_STORE to s3://BUCKET/PREFIX, AWS_REGION, AWS_ENDPOINT_URL if the server is
# not Amazon's, and as masked ones AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
.dissent:
  image: debian:trixie-slim
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  variables:
    GIT_STRATEGY: none
  before_script:
    - apt-get update && apt-get install -y --no-install-recommends ca-certificates

dissent-bundle:
  extends: .dissent
  stage: build
  image: rust:1-trixie
  variables:
    GIT_STRATEGY: fetch
  before_script:
    - unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
  script:
    - cargo install --locked --path crates/cargo-dissent
    # An oracle that does not build is reported by the merge, and the others go on.
    - cargo dissent bundle bundle || test -x bundle/cargo-dissent
  artifacts:
    paths: [bundle]
    expire_in: 3 days

dissent-shard:
  extends: .dissent
  stage: test
  parallel: 4
  timeout: 90 minutes
  retry:
    max: 1
    when: [runner_system_failure]
  script:
    - bundle/cargo-dissent campaign --time 1h --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --store "$DISSENT_STORE" --id "$CI_PIPELINE_ID"
  # Findings are for the merge to report.
  allow_failure:
    exit_codes: [1]

dissent-merge:
  extends: .dissent
  stage: .post
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  dependencies: [dissent-bundle]
  script:
    - bundle/cargo-dissent merge --store "$DISSENT_STORE" --id "$CI_PIPELINE_ID" --out report
  artifacts:
    when: always
    access: developer
    paths: [report]
    reports:
      junit: report/junit.xml
