name: skillexam
description: Run the exams of the agent skills that changed, and gate on the results.

inputs:
  source:
    description: >-
      Where to get skillexam: the URL or path of a .whl or .tgz package, GIT_URL#TAG, npm:SPEC or
      pypi:SPEC. It may be left out only if an earlier step has put skillexam on the PATH.
    default: ""
  mode:
    description: "`pull-request` examines what changed. `weekly` audits, and runs every exam."
    default: pull-request
  base:
    description: The branch or commit that changes are counted from.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  run-exams:
    description: "`auto` runs the exams if one of `keys` is set. Or `always`, or `never`."
    default: auto
  keys:
    description: The names of the variables that hold a key, with spaces between them.
    default: ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN OPENAI_API_KEY CODEX_API_KEY GEMINI_API_KEY
  working-directory:
    description: The folder that holds skillexam.toml.
    default: .

outputs:
  reports:
    description: The folder with report.html, report.md, junit.xml and the new receipts.
    value: ${{ runner.temp }}/skillexam

runs:
  using: composite
  steps:
    - name: Find the commit to build, if the source is a git URL
      id: skillexam-source
      shell: bash
      env:
        SKILLEXAM_SOURCE: ${{ inputs.source }}
      run: bash "$GITHUB_ACTION_PATH/src/install/ci/cache-key.sh"

    - uses: actions/cache/restore@v5
      id: skillexam-cache
      if: steps.skillexam-source.outputs.key
      with:
        key: ${{ steps.skillexam-source.outputs.key }}
        path: ${{ runner.temp }}/skillexam-install/bin

    - name: Install skillexam
      shell: bash
      env:
        SKILLEXAM_SOURCE: ${{ inputs.source }}
        COMMIT: ${{ steps.skillexam-source.outputs.commit }}
      run: bash "$GITHUB_ACTION_PATH/src/install/ci/install.sh"

    # Saved now, before any exam has run a program of a pull request's.
    - uses: actions/cache/save@v5
      if: steps.skillexam-source.outputs.key && steps.skillexam-cache.outputs.cache-hit != 'true'
      with:
        key: ${{ steps.skillexam-source.outputs.key }}
        path: ${{ runner.temp }}/skillexam-install/bin

    - name: Set up the sandbox
      if: inputs.run-exams != 'never'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/src/install/ci/sandbox.sh"

    - name: Examine
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        MODE: ${{ inputs.mode }}
        BASE: ${{ inputs.base }}
        RUN_EXAMS: ${{ inputs.run-exams }}
        KEYS: ${{ inputs.keys }}
      run: |
        if [[ $MODE != pull-request && $MODE != weekly ]]; then
          echo "::error::The 'mode' input must be pull-request or weekly."
          exit 2
        fi
        source "$GITHUB_ACTION_PATH/src/install/ci/prelude.sh"
        # shellcheck source=/dev/null
        source "$GITHUB_ACTION_PATH/src/install/ci/$MODE.sh"
