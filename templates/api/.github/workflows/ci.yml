name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # `diff` needs the last release's tag
      - uses: ./.github/actions/cargo-mcp
        with:
          git: ${{ vars.CARGO_MCP_GIT }}
          rev: ${{ vars.CARGO_MCP_REV }}
      - run: cargo mcp validate --deny-warnings --format github
      - run: cargo mcp test
      - name: Compare with the last release, if there is one
        run: if git describe --tags --match '*[0-9].*' > /dev/null 2>&1; then cargo mcp diff --check-version; fi
