set -euo pipefail
fail() { echo "::error::$1 Set SKILLEXAM_SOURCE (the action's 'source' input) to a package or a git URL." && exit 2; }
if [[ -z $SKILLEXAM_SOURCE ]]; then
  command -v skillexam >/dev/null || fail "There is nowhere to install skillexam from."
  exit 0
fi
place=${SKILLEXAM_SOURCE%%#*} pin=''
[[ $SKILLEXAM_SOURCE != *#* ]] || pin=${SKILLEXAM_SOURCE#*#}
# Outside the checkout, so that no file of a pull request's can steer a tool.
mkdir -p "$RUNNER_TEMP/skillexam-install/bin" && cd "$RUNNER_TEMP/skillexam-install"

fetch() {
  case $place in
    *://*) curl --fail --silent --show-error --location --globoff --retry 3 --output package --url "$place" ;;
    /*) cp "$place" package ;;
    # The base branch's copy comes first, or a pull request could swap the program that checks it.
    *) git -C "$GITHUB_WORKSPACE" cat-file blob "refs/remotes/origin/${GITHUB_BASE_REF:-}:./$place" >package 2>/dev/null ||
      cp "$GITHUB_WORKSPACE/$place" package ;;
  esac || fail "The package of skillexam could not be fetched."
  [[ -z $pin || $pin == "sha256=$(openssl dgst -sha256 -r package | cut -c1-64)" ]] ||
    fail "The package of skillexam does not have the #sha256=HASH that its source names."
}
unpack() { { "$@" >bin/skillexam && chmod +x bin/skillexam; } || fail "That is not a package of skillexam."; }
case ${place%%\?*} in
  npm:*)
    npm install --prefix . --ignore-scripts --no-audit --no-fund -- "${SKILLEXAM_SOURCE#npm:}"
    ln -s ../node_modules/.bin/skillexam bin/skillexam ;;
  pypi:*)
    python3 -m pip download --quiet --no-deps --only-binary=:all: -- "${SKILLEXAM_SOURCE#pypi:}"
    unpack unzip -p ./*.whl '*.data/scripts/skillexam' ;;
  *.whl) fetch; unpack unzip -p package '*.data/scripts/skillexam' ;;
  *.tgz) fetch; unpack tar -xzOf package package/bin/skillexam ;;
  *)
    rev=${COMMIT:-$pin}
    bin/skillexam --version &>/dev/null ||
      cargo install --locked --force --root=. "--git=$place" ${rev:+"--rev=$rev"} skillexam ;;
esac
bin/skillexam --version || fail "This skillexam does not run on $(uname -sm)."
echo "$PWD/bin" >>"$GITHUB_PATH"
