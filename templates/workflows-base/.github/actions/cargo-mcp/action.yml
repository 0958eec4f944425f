name: Install cargo mcp
description: Puts a pinned version of `cargo mcp` on PATH, from a repository that you name, and caches it.

inputs:
  git:
    description: The URL of a git repository that holds the source of `cargo mcp`.
    required: true
  rev:
    description: A full commit hash, which is compiled, or a GitHub release's tag, whose archive is downloaded.
    required: true

runs:
  using: composite
  steps:
    - name: Check the source
      id: source
      shell: bash
      env:
        CARGO_MCP_GIT: ${{ inputs.git }}
        CARGO_MCP_REV: ${{ inputs.rev }}
      run: |
        if [[ -z $CARGO_MCP_GIT || -z $CARGO_MCP_REV ]]; then
          echo "::error::Say where cargo mcp comes from. Under Settings > Secrets and variables > Actions, set the" \
            "variables CARGO_MCP_GIT (its git URL) and CARGO_MCP_REV (a full commit hash, or a release's tag)."
          exit 1
        fi
        if [[ ! $CARGO_MCP_REV =~ ^([0-9a-f]{40}|v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?)$ ]]; then
          echo "::error::CARGO_MCP_REV must pin one version: a full commit hash, or a release's tag such as v1.2.3."
          exit 1
        fi
        # Bundles hold a copy of the binary, so one that was compiled against a newer glibc must not be reused.
        glibc=$(getconf GNU_LIBC_VERSION 2> /dev/null || true)
        hash=$(echo "$CARGO_MCP_GIT $CARGO_MCP_REV $glibc" | git hash-object --stdin)
        echo "key=cargo-mcp-$RUNNER_OS-$RUNNER_ARCH-$hash" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/cargo-mcp/bin" >> "$GITHUB_PATH"
    - uses: actions/cache/restore@v5
      id: cache
      with:
        path: ${{ runner.temp }}/cargo-mcp/bin
        key: ${{ steps.source.outputs.key }}
    - name: Download or compile it
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        CARGO_MCP_GIT: ${{ inputs.git }}
        CARGO_MCP_REV: ${{ inputs.rev }}
      run: |
        # Outside the checkout, the package's toolchain file and cargo settings do not apply.
        mkdir -p "$RUNNER_TEMP/cargo-mcp"
        cd "$RUNNER_TEMP/cargo-mcp"
        if [[ $CARGO_MCP_REV != v* ]]; then
          cargo install --locked --git="$CARGO_MCP_GIT" --rev="$CARGO_MCP_REV" --root .
          exit
        fi
        name="cargo-mcp-tools-${CARGO_MCP_REV#v}-$(rustc --print host-tuple)"
        if [[ $RUNNER_OS == Windows ]]; then archive=$name.zip; else archive=$name.tar.gz; fi
        repository=${CARGO_MCP_GIT%/}
        url=${repository%.git}/releases/download/$CARGO_MCP_REV/$archive
        if ! curl --fail --silent --show-error --location --retry 3 --output "$archive" --url "$url"; then
          echo "::error::Cannot download $archive from the release $CARGO_MCP_REV." \
            "To compile cargo mcp instead, set CARGO_MCP_REV to a full commit hash."
          exit 1
        fi
        if [[ $RUNNER_OS == Windows ]]; then unzip -q "$archive"; else tar -xzf "$archive"; fi
        mv "$name" bin
    # Saving now keeps the binary even if the job fails later, and before any of the package's code has run.
    - uses: actions/cache/save@v5
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/cargo-mcp/bin
        key: ${{ steps.source.outputs.key }}
