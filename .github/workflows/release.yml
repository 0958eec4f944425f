# Pushing the tag vVERSION makes a GitHub release with an archive for each platform. The secrets CARGO_REGISTRY_TOKEN
# and NPM_TOKEN each add a registry. See docs/ci.md.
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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - run: rustup update stable && rustup component add clippy rustfmt
      - name: Check the tag and the repository
        env:
          HAS_CARGO_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN != '' }}
        run: |
          package=$(cargo metadata --no-deps --format-version 1 | jq '.packages[0]')
          version=$(jq -r .version <<< "$package")
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the version in Cargo.toml is $version."
            exit 1
          fi
          here=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY
          if [[ $HAS_CARGO_TOKEN == true && $(jq -r .repository <<< "$package") != "$here" ]]; then
            echo "::error::Set repository = \"$here\" in Cargo.toml. That is where cargo-binstall looks for archives."
            exit 1
          fi
      - run: bash .ci/run
      - run: cargo package --locked --no-verify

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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: cargo install --locked --path . --root "$RUNNER_TEMP/built"
      - name: Make a package with it, and call a tool
        run: |
          cd "$RUNNER_TEMP"
          built/bin/cargo-mcp new trial --yes
          built/bin/cargo-mcp call greet name=Ada --path trial
      - run: '"$RUNNER_TEMP/built/bin/cargo-mcp" package-self --out-dir "$RUNNER_TEMP/dist"'
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: ${{ runner.temp }}/dist
          if-no-files-found: error

  attach:
    needs: [check, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Attach the archives to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          if gh release view "$GITHUB_REF_NAME" > /dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" ./*.tar.gz ./*.zip
          else
            flags=(--verify-tag --generate-notes)
            if [[ $GITHUB_REF_NAME == *-* ]]; then flags+=(--prerelease); fi
            gh release create "$GITHUB_REF_NAME" "${flags[@]}" ./*.tar.gz ./*.zip
          fi

  crates-io:
    needs: attach
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Publish to crates.io
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: |
          if [[ -z $CARGO_REGISTRY_TOKEN ]]; then
            echo "::warning::The secret CARGO_REGISTRY_TOKEN is not set, so nothing goes to crates.io."
            exit
          fi
          # Nothing is compiled here, so no dependency's build script sees the token.
          cargo publish --locked --no-verify

  npm:
    needs: attach
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          registry-url: https://registry.npmjs.org
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Write the launcher for all platforms
        run: |
          name=cargo-mcp-tools-${GITHUB_REF_NAME#v}-x86_64-unknown-linux-gnu
          tar -xzf "dist/$name.tar.gz"
          "./$name/cargo-mcp" package-self --out-dir dist
      - name: Publish to npm
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          if [[ -z $NODE_AUTH_TOKEN ]]; then
            echo "::warning::The secret NPM_TOKEN is not set, so nothing goes to npm."
            exit
          fi
          if [[ $GITHUB_REF_NAME == *-* ]]; then tag=next; else tag=latest; fi
          publish() {
            # An earlier run of this job may have uploaded it.
            id=$(tar -xzOf "$1" package/package.json | jq -r '.name + "@" + .version')
            if ! npm view "$id" version > /dev/null 2>&1; then npm publish "$1" --access public --tag "$tag"; fi
          }
          # The launcher goes last, so that it never names a package that is missing.
          launcher=./dist/cargo-mcp-tools-${GITHUB_REF_NAME#v}.tgz
          for tarball in ./dist/*.tgz; do
            if [[ $tarball != "$launcher" ]]; then publish "$tarball"; fi
          done
          publish "$launcher"
