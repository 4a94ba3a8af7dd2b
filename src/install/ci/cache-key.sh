set -euo pipefail
# Outside the checkout, so that no file of a pull request's can steer a tool.
cd "$RUNNER_TEMP"
rm -rf skillexam-install skillexam.git
case ${SKILLEXAM_SOURCE%%[#?]*} in '' | npm:* | pypi:* | *.whl | *.tgz) exit 0 ;; esac
# A build is cached by its commit, since a branch or a tag can move.
rev=HEAD
[[ $SKILLEXAM_SOURCE != *#* ]] || rev=${SKILLEXAM_SOURCE#*#}
if git clone --quiet --bare --filter=tree:0 -- "${SKILLEXAM_SOURCE%%#*}" skillexam.git &&
  commit=$(git --git-dir=skillexam.git rev-parse --verify --end-of-options "$rev^{commit}"); then
  echo "commit=$commit" >>"$GITHUB_OUTPUT"
  echo "key=skillexam-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$commit" >>"$GITHUB_OUTPUT"
else
  echo "::warning::git could not find the commit of skillexam's source, so its build is not cached."
fi
