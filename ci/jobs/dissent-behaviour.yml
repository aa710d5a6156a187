# Asks whether a pull request alters behaviour. There is nothing to set. To accept a change, keep its
# finding with `--known REASON` and commit the case.
name: dissent behaviour

on: pull_request

permissions:
  contents: read

jobs:
  behaviour:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      # This is the branch merged into its target, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          submodules: recursive
          persist-credentials: false
      - run: cargo install --locked --path crates/cargo-dissent
      - run: cargo dissent run --against HEAD~1 --skip-unchanged --time 2m
