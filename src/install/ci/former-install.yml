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
