name: memtend
description: Check an AI agent's memory for false notes, credentials and planted instructions.
branding: { icon: check-circle, color: green }

inputs:
  sources:
    description: The files and folders to check, one on each line.
    default: "."
  fail-on:
    description: "The severity that fails the job: error, warning or never."
    default: error
  new:
    description: Report only what no earlier check showed. The job must keep MEMTEND_HOME between runs.
    default: "false"
  text:
    description: Let the log and the SARIF file quote the memories. Credentials are masked all the same.
    default: "false"

outputs:
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with: { python-version: "3.12", update-environment: false }
    - name: Install memtend
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/memtend"
        "$PYTHON" -I -m pip --python "$RUNNER_TEMP/memtend" install --quiet \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"
    - id: check
      name: Check memory
      shell: bash
      # Inputs reach the script only as variables, so that they stay text.
      env:
        SOURCES: ${{ inputs.sources }}
        FAIL_ON: ${{ inputs.fail-on }}
        NEW: ${{ inputs.new }}
        TEXT: ${{ inputs.text }}
      run: |
        export PATH="$RUNNER_TEMP/memtend/bin:$RUNNER_TEMP/memtend/Scripts:$PATH"
        options=("--fail-on=$FAIL_ON")
        [ "$TEXT" = true ] || options+=(--no-text)
        sources=(--)
        while IFS= read -r source; do [ -z "$source" ] || sources+=("$source"); done <<< "$SOURCES"
        sarif=(--format sarif)
        [ "$NEW" != true ] || sarif+=(--new)
        echo "sarif=$RUNNER_TEMP/memtend.sarif" >> "$GITHUB_OUTPUT"
        status=0
        memtend check "${options[@]}" "${sarif[@]}" "${sources[@]}" > "$RUNNER_TEMP/memtend.sarif" || status=$?
        # The runner must not take a line of the report for a command.
        pause="memtend-$RANDOM$RANDOM$RANDOM$RANDOM"
        echo "::stop-commands::$pause"
        [ "$status" = 2 ] || memtend check "${options[@]}" --all "${sources[@]}" || true
        echo "::$pause::"
        exit "$status"
