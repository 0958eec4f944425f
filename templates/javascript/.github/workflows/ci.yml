name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # `diff` needs the last release's tag
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: cargo install --locked cargo-mcp-tools
      - run: npm install
      - run: cargo mcp validate --deny-warnings --format github
      - run: npm test
      - run: cargo mcp test
      - name: Compare with the last release, if there is one
        run: if git describe --tags --match '*[0-9].*' > /dev/null 2>&1; then cargo mcp diff --check-version; fi
