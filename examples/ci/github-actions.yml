# Copy to .github/workflows/. Four shards run side by side, and one job merges their reports.
name: API flows
on: [push, pull_request]

env:
  SKILLFLOW_GIT: ${{ vars.SKILLFLOW_GIT }} # the address of skillflow's repository

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --git "$SKILLFLOW_GIT" --root . skillflow
      - uses: actions/upload-artifact@v4
        with: { name: skillflow, path: bin/skillflow }

  replay:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: skillflow }
      - run: |
          chmod +x skillflow
          ./skillflow run plans --jobs 8 --shard ${{ matrix.shard }}/4 --events shard-${{ matrix.shard }}.jsonl
        env:
          TEST_PASSWORD: ${{ secrets.TEST_PASSWORD }} # and whatever else skillflow.toml reads
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.jsonl

  report:
    needs: replay
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with: { merge-multiple: true }
      # The shards have made the annotations already.
      - run: |
          chmod +x skillflow
          GITHUB_ACTIONS=false ./skillflow report shard-*.jsonl --junit junit.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            junit.xml
            report.html
