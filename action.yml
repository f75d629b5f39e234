name: evictbench
description: Check that a Redis-protocol server expires and evicts keys as Redis does.
branding:
  icon: check-circle
  color: green

inputs:
  target:
    description: The server, such as "spawn:./my-server --port {port}" or 127.0.0.1:7000.
    required: true
  known-failures:
    description: A file from --write-known-failures.
    default: ""
  args:
    description: More flags of bench conform, such as --profile 7.4 --fail-on-skip. Quotes keep the spaces of one, and nothing is expanded.
    default: ""
  folder:
    description: Where conform.json, junit.xml, score.md and badge.svg go.
    default: evictbench-results

runs:
  using: composite
  steps:
    # The job's own Go builds bench if it has one, and fetches a newer toolchain if it must.
    - id: go
      shell: bash
      run: if command -v go > /dev/null; then echo "found=true" >> "$GITHUB_OUTPUT"; fi
    - if: steps.go.outputs.found != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false
    - name: Install bench
      shell: bash
      env:
        GOTOOLCHAIN: auto
      run: |
        GOBIN="$RUNNER_TEMP/evictbench" go install -C "$GITHUB_ACTION_PATH" -buildvcs=false ./cmd/bench
        echo "$RUNNER_TEMP/evictbench" >> "$GITHUB_PATH"
    - name: Check expiry and eviction
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        KNOWN_FAILURES: ${{ inputs.known-failures }}
        ARGS: ${{ inputs.args }}
        FOLDER: ${{ inputs.folder }}
      run: |
        # xargs knows quotes and runs nothing. Backslashes are hidden from it, since regular expressions need them.
        words=$(tr '\134' '\001' <<< "$ARGS" | xargs printf '%s\n' | tr '\001' '\134')
        flags=()
        if [ -n "$words" ]; then while IFS= read -r word; do flags+=("$word"); done <<< "$words"; fi
        if [ -n "$KNOWN_FAILURES" ]; then flags+=(--known-failures "$KNOWN_FAILURES"); fi
        mkdir -p "$FOLDER"
        rm -f "$FOLDER"/{conform.json,junit.xml,score.md,badge.svg}
        code=0
        bench conform "$TARGET" "${flags[@]}" --out "$FOLDER/conform.json" || code=$?
        if [ -f "$FOLDER/conform.json" ]; then
          bench report "$FOLDER/conform.json" --format junit > "$FOLDER/junit.xml"
          bench report "$FOLDER/conform.json" --format markdown | tee "$FOLDER/score.md" >> "$GITHUB_STEP_SUMMARY"
          bench report "$FOLDER/conform.json" --format badge > "$FOLDER/badge.svg" || rm "$FOLDER/badge.svg"
        fi
        exit "$code"
