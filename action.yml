name: tellonce
description: Checks a branch against the team's rules in .tellonce/memory, and annotates what breaks them.
branding: { icon: check-circle, color: gray-dark }

inputs:
  base:
    description: The commit or branch to compare with. By default a pull request's base, or what a push started from.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  all:
    description: With `true`, checks every file, and not only the changes.
    default: "false"
  sarif:
    description: A file to write the result to as SARIF, for code scanning.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: echo "hash=$("$GITHUB_ACTION_PATH/packaging/action" hash)" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/tellonce/bin
        key: tellonce-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action" build'
    # Before the check, as a job that fails saves no cache at its end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/tellonce/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action" check'
      env:
        BASE: ${{ inputs.base }}
        ALL: ${{ inputs.all }}
        SARIF: ${{ inputs.sarif }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
