# Once a week, runs what is too slow for every change: the whole end-to-end suite, and the search for known flaws in
# dependencies. The repository variable TEST_FILES_URL names a .tar.gz of the public test files that docs/testing.md lists,
# with the folders jsonpath/, openapi/ and gherkin/.
name: Full
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  full:
    runs-on: ubuntu-latest
    # The suite installs its servers from Debian's packages.
    container: rust:1.95-bookworm
    timeout-minutes: 180
    env:
      E2E_JSONPATH_SUITE: /tmp/files/jsonpath/cts.json
      E2E_OPENAPI_FOLDER: /tmp/files/openapi
      E2E_ARAZZO_FOLDER: /tmp/files/arazzo
      E2E_POSTMAN_FOLDER: /tmp/files/postman
      E2E_GHERKIN_FOLDER: /tmp/files/gherkin
      TEST_FILES_URL: ${{ vars.TEST_FILES_URL }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v2
      - name: Get the public test files
        run: |
          mkdir /tmp/files
          curl --fail --location --output /tmp/files.tar.gz "${TEST_FILES_URL:?set the repository variable TEST_FILES_URL}"
          tar -xzf /tmp/files.tar.gz -C /tmp/files
      - run: e2e/run --full
      - name: Look for advisories
        if: ${{ !cancelled() }}
        run: |
          micromamba create --yes --quiet --prefix target/deny --channel conda-forge cargo-deny
          target/deny/bin/cargo-deny --workspace check advisories
