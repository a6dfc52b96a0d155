name: Lakepact
description: Fail a pull request that breaks a data contract's consumers, or that a Lakepact stack would refuse.
inputs:
  folder:
    description: The folder that holds the contracts.
    default: contracts
  base:
    description: The commit to compare with.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  allow-major:
    description: Whether a breaking change passes if the contract's major version rose.
    default: "false"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with: {python-version: "3.13", update-environment: false}
    - name: Install
      shell: bash
      env: {PYTHON: "${{ steps.python.outputs.python-path }}"}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/lakepact"
        "$RUNNER_TEMP/lakepact/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Compare
      shell: bash
      env:
        FOLDER: ${{ inputs.folder }}
        BASE: ${{ inputs.base }}
        ALLOW_MAJOR: ${{ inputs.allow-major }}
      run: |
        flags=(--base "${BASE:?outside a pull request, set the input base}" --format markdown)
        if [ "$ALLOW_MAJOR" = true ]; then flags+=(--allow-major); fi
        git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet --depth 1 origin -- "$BASE"
        "$RUNNER_TEMP/lakepact/bin/lakepact" diff "${flags[@]}" -- "$FOLDER" | tee -a "$GITHUB_STEP_SUMMARY"
