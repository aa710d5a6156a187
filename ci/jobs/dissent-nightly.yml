# A nightly campaign in shards. Set the repository's variable DISSENT_STORE to s3://BUCKET/PREFIX,
# AWS_REGION, and AWS_ENDPOINT_URL if the server is not Amazon's. Set its secrets AWS_ACCESS_KEY_ID
# and AWS_SECRET_ACCESS_KEY. Running a failed job again resumes it.
name: dissent nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: dissent-nightly

jobs:
  bundle:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path crates/cargo-dissent
      # An oracle that does not build is reported by the merge, and the others go on.
      - run: cargo dissent bundle bundle || test -x bundle/cargo-dissent
      - run: tar -czf bundle.tgz bundle
      - uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: bundle.tgz
          retention-days: 3

  shard:
    needs: bundle
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - run: tar -xzf bundle.tgz
      # Findings are for the merge to report.
      - run: |
          [ -z "$ENDPOINT" ] || export AWS_ENDPOINT_URL="$ENDPOINT"
          bundle/cargo-dissent campaign --time 1h --shard "$SHARD" --store "$STORE" --id "$GITHUB_RUN_ID" || [ $? = 1 ]
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
          STORE: ${{ vars.DISSENT_STORE }}
          ENDPOINT: ${{ vars.AWS_ENDPOINT_URL }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}

  merge:
    needs: [bundle, shard]
    if: ${{ !cancelled() && needs.bundle.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - run: tar -xzf bundle.tgz
      - run: |
          [ -z "$ENDPOINT" ] || export AWS_ENDPOINT_URL="$ENDPOINT"
          bundle/cargo-dissent merge --store "$STORE" --id "$GITHUB_RUN_ID" --out report
        env:
          STORE: ${{ vars.DISSENT_STORE }}
          ENDPOINT: ${{ vars.AWS_ENDPOINT_URL }}
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
      # Whoever can read the repository can read these, and so the findings.
      - if: ${{ !cancelled() }}
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report
          overwrite: true
