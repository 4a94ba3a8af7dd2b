set -euo pipefail
# GitHub's Ubuntu lacks these programs, and forbids the user namespaces that they need.
# A runner of your own outlives the job, so it is left as it is.
[[ ${RUNNER_ENVIRONMENT:-} == github-hosted && ${RUNNER_OS:-} == Linux ]] || exit 0
if ! { sudo apt-get update -qq && sudo apt-get install -qq --yes bubblewrap socat &&
  sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0; }; then
  echo "::warning::The sandbox could not be set up. skillexam will say what runs without it."
fi
