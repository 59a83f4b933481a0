#!/bin/sh
# Installs the package outside the checkout, as a user would, and runs its demo.
# Arguments name the ways: `pack` (default) and `git`, which installs what is committed.
set -eu
cd "$(dirname "$0")/.."
SOURCE=$PWD
TOP=$(mktemp -d)
trap 'rm -rf "$TOP"' EXIT

for way in ${*:-pack}; do
  mkdir -p "$TOP/$way/home"
  case $way in
    pack)
      npm pack --silent --pack-destination "$TOP" >/dev/null
      npm install --global --no-audit --no-fund --prefix "$TOP/pack" "$TOP"/muster-agents-*.tgz
      program=$TOP/pack/bin/muster
      ;;
    git)
      npm install --no-audit --no-fund --prefix "$TOP/git" "git+file://$SOURCE"
      program=$TOP/git/node_modules/.bin/muster
      ;;
    *) echo "There is no way \"$way\". Name pack or git." >&2 && exit 2 ;;
  esac
  (cd "$TOP/$way" && env -i PATH="$(dirname "$(command -v node)"):/usr/bin:/bin" HOME="$PWD/home" TMPDIR="$PWD" "$program" demo)
done
