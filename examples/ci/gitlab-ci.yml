# Copy to .gitlab-ci.yml. Set SKILLFLOW_GIT, the address of skillflow's repository, and whatever skillflow.toml reads
# as CI/CD variables.
stages: [build, test, report]
default:
  image: rust:1.95

build:
  stage: build
  script: cargo install --locked --git "$SKILLFLOW_GIT" --root . skillflow
  artifacts:
    paths: [bin/skillflow]

replay:
  stage: test
  parallel: 4
  script: bin/skillflow run plans --jobs 8 --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --events "shard-$CI_NODE_INDEX.jsonl"
  artifacts:
    when: always
    paths: [shard-*.jsonl]

report:
  stage: report
  when: always
  script: bin/skillflow report shard-*.jsonl --junit junit.xml --html report.html
  artifacts:
    when: always
    paths: [report.html]
    reports:
      junit: junit.xml
