# Written by `skillexam init --ci`. It is yours to edit.
name: skillexam

on:
  # GitHub gives no secrets to a pull request from a fork, so there the exams are not run.
  pull_request:

permissions:
  contents: read

env:
  # SET THIS: the git URL that skillexam is installed from. Add #TAG or #COMMIT to pin it.
  SKILLEXAM_SOURCE: "https://example.invalid/skillexam#v1"

jobs:
  exams:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
          submodules: recursive

      - name: Install skillexam
        shell: bash
        run: |
          set -euo pipefail
          if [[ -n $SKILLEXAM_SOURCE ]]; then
            from=("--git=${SKILLEXAM_SOURCE%%#*}")
            [[ $SKILLEXAM_SOURCE != *#* ]] || from+=("--rev=${SKILLEXAM_SOURCE#*#}")
            # Outside the checkout, so that no file of a pull request's can steer cargo.
            cd "$RUNNER_TEMP"
            cargo install --locked "${from[@]}" skillexam
          elif ! command -v skillexam >/dev/null; then
            echo "::error::There is nowhere to install skillexam from. Set SKILLEXAM_SOURCE (the action's 'source' input) to its git URL."
            exit 2
          fi

      - name: Examine what changed
        shell: bash
        working-directory: "."
        env:
          # auto: run the exams if one of KEYS is set. Or always, or never.
          RUN_EXAMS: auto
          KEYS: ANTHROPIC_API_KEY OPENAI_API_KEY
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          BASE: origin/${{ github.base_ref }}
        run: |
          set -euo pipefail
          # What agents wrote is printed below, and must not be read as a command to the runner.
          echo "::stop-commands::${pause:=$RANDOM$RANDOM$RANDOM$RANDOM}"
          trap 'echo "::$pause::"' EXIT
          out=$RUNNER_TEMP/skillexam
          rm -rf "$out" && mkdir -p "$out/receipts"
          status=0

          say() { printf '\n%s\n\n' "$1" | tee -a "$GITHUB_STEP_SUMMARY"; }
          # Runs skillexam, and quotes what it prints in the job summary.
          check() {
            skillexam "$@" >"$out/last.txt" 2>&1 || status=$?
            cat "$out/last.txt"
            say "### skillexam $1"
            sed 's/^/    /' "$out/last.txt" >>"$GITHUB_STEP_SUMMARY"
          }
          # Runs what changed since BASE, or with no BASE everything, into a folder of fresh receipts.
          run_exams() {
            ran=0
            skillexam run ${BASE:+"--since=$BASE"} --receipts="$out/receipts" \
              --report="markdown=$out/report.md" --report="html=$out/report.html" \
              --report="junit=$out/junit.xml" || ran=$?
            [[ ! -f $out/report.md ]] || cat "$out/report.md" >>"$GITHUB_STEP_SUMMARY"
            ((ran != 3)) || say "Some exams could not be run. That is no verdict on the subjects: see the log."
          }
          can_run() {
            local name
            for name in $KEYS; do
              [[ $RUN_EXAMS == auto && $name =~ ^[A-Za-z_][A-Za-z0-9_]*$ && -n ${!name:-} ]] && return
            done
            [[ $RUN_EXAMS == always ]]
          }
          if [[ ! $RUN_EXAMS =~ ^(auto|always|never)$ ]]; then
            say "RUN_EXAMS (the action's 'run-exams' input) must be auto, always or never."
            exit 2
          fi

          if can_run; then
            run_exams
            check gate --since="$BASE" --receipts="$out/receipts"
          else
            say "**No exam was run:** this job has no key, or RUN_EXAMS is never. The gate trusts the committed receipts."
            check gate --since="$BASE"
          fi
          [[ ! -f skillexam.lock ]] || check guard check
          exit "$status"

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: skillexam
          path: ${{ runner.temp }}/skillexam
          if-no-files-found: ignore
