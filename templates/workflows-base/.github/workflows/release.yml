# Pushing the tag vVERSION makes a GitHub release with bundles for each platform. These settings add registries:
#
#   the secret CARGO_REGISTRY_TOKEN   publishes a Rust package to crates.io
#   the secret NPM_TOKEN              publishes to npm, so that `npx` starts the server
#   the variable MCP_REGISTRY=true    lists the published server in the MCP Registry
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    outputs:
      publish-flags: ${{ steps.plan.outputs.publish-flags }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - name: Check the tag, the lock file and the tokens
        id: plan
        env:
          HAS_CARGO_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN != '' }}
          HAS_NPM_TOKEN: ${{ secrets.NPM_TOKEN != '' }}
          LISTS_SERVER: ${{ vars.MCP_REGISTRY == 'true' }}
        run: |
          if [[ -f Cargo.toml ]]; then lock=Cargo.lock; else lock=package-lock.json; fi
          if [[ ! -f $lock ]]; then
            echo "::error::Commit $lock, so that every platform is built with the same dependencies."
            exit 1
          fi
          if [[ -f Cargo.toml ]]; then
            cargo fetch --locked
            version=$(cargo pkgid | sed 's/.*[#@]//')
          else
            version=$(jq -r .version package.json)
          fi
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the package's version is $version."
            exit 1
          fi
          flags=()
          if [[ -f Cargo.toml && $HAS_CARGO_TOKEN == true ]]; then
            flags+=(--registry=crates-io)
          elif [[ -f Cargo.toml ]]; then
            echo "::warning::The secret CARGO_REGISTRY_TOKEN is not set, so nothing goes to crates.io."
          fi
          if [[ $HAS_NPM_TOKEN == true ]]; then
            flags+=(--npx)
          else
            echo "::warning::The secret NPM_TOKEN is not set, so nothing goes to npm."
          fi
          if [[ $LISTS_SERVER == true && ${#flags[@]} != 0 ]]; then
            flags+=(--mcp-registry)
          elif [[ $LISTS_SERVER == true ]]; then
            echo "::warning::Nothing is published, so nothing is listed in the MCP Registry."
          fi
          echo "publish-flags=${flags[*]}" >> "$GITHUB_OUTPUT"
      - uses: ./.github/actions/cargo-mcp
        with:
          git: ${{ vars.CARGO_MCP_GIT }}
          rev: ${{ vars.CARGO_MCP_REV }}
      - if: hashFiles('package-lock.json') != ''
        run: npm ci
      - run: cargo mcp test
      - name: Rehearse publishing
        if: steps.plan.outputs.publish-flags != ''
        env:
          FLAGS: ${{ steps.plan.outputs.publish-flags }}
        run: |
          read -ra flags <<< "$FLAGS"
          cargo mcp publish --dry-run "${flags[@]}"

  build:
    strategy:
      matrix:
        include:
          # A program needs the glibc that it was built with, and the container's is older than the runner's.
          - { os: ubuntu-24.04, container: "rust:1-bookworm" }
          - { os: ubuntu-24.04-arm, container: "rust:1-bookworm" }
          - { os: macos-latest }
          - { os: macos-15-intel }
          - { os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - name: Keep line ends on Windows, and let git read the checkout in a container
        run: |
          git config --global core.autocrlf false
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - uses: ./.github/actions/cargo-mcp
        with:
          git: ${{ vars.CARGO_MCP_GIT }}
          rev: ${{ vars.CARGO_MCP_REV }}
      - if: hashFiles('package-lock.json') != ''
        run: npm ci
      - run: cargo mcp package --format mcpb,archive,npm --out-dir "$RUNNER_TEMP/bundles"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: ${{ runner.temp }}/bundles
          if-no-files-found: error

  # The only job that may write to the repository. It runs none of the package's code.
  attach:
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Attach the bundles to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          shopt -s nullglob
          files=(./*.mcpb ./*.tar.gz ./*.zip)
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            # No file is replaced, because the MCP Registry may already list its hash.
            gh release upload "$GITHUB_REF_NAME" "${files[@]}"
          else
            flags=(--verify-tag --generate-notes)
            if [[ ${GITHUB_REF_NAME%%+*} == *-* ]]; then flags+=(--prerelease); fi
            gh release create "$GITHUB_REF_NAME" "${flags[@]}" "${files[@]}"
          fi

  publish:
    needs: [check, attach]
    if: needs.check.outputs.publish-flags != ''
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write # the login to the MCP Registry
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          registry-url: https://registry.npmjs.org
      - uses: ./.github/actions/cargo-mcp
        with:
          git: ${{ vars.CARGO_MCP_GIT }}
          rev: ${{ vars.CARGO_MCP_REV }}
      - if: hashFiles('package-lock.json') != ''
        run: npm ci
      - uses: actions/download-artifact@v8
        with:
          path: ${{ runner.temp }}/bundles
          merge-multiple: true
      - name: Publish
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
          FLAGS: ${{ needs.check.outputs.publish-flags }}
        run: |
          read -ra flags <<< "$FLAGS"
          cargo mcp publish --bundles "$RUNNER_TEMP/bundles" "${flags[@]}"
