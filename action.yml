name: ballast audit
description: Score how much a repository leaks into a coding agent's context, and fail above a limit.

inputs:
  path:
    description: The folder to audit.
    default: .
  max-score:
    description: Fail when the score, from 0 (best) to 100, is above this.
    default: "100"
  sarif-file:
    description: Also write the findings to this file as SARIF, for code scanning.
    default: ""

outputs:
  score:
    description: The leak score.
    value: ${{ steps.audit.outputs.score }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build ballast
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/ballast" ./cmd/ballast
    - name: Audit
      id: audit
      shell: bash
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        BALLAST: ${{ runner.temp }}/ballast
        AUDIT_PATH: ${{ inputs.path }}
        MAX_SCORE: ${{ inputs.max-score }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        audit() { "$BALLAST" audit --no-history "$@" -- "$AUDIT_PATH"; }
        score=$(audit --json | sed -n 's/^  "score": \([0-9]*\),$/\1/p')
        echo "score=$score" >> "$GITHUB_OUTPUT"
        audit --markdown >> "$GITHUB_STEP_SUMMARY"
        if [ -n "$SARIF_FILE" ]; then audit --sarif > "$SARIF_FILE"; fi
        audit --max-score "${MAX_SCORE:-100}"
