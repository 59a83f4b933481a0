#!/bin/sh
# Prints where Gitea is: at GITEA, on the PATH, or else in a cache, where it is installed from conda-forge.
set -eu

command -v "${GITEA:-gitea}" && exit 0
if [ -n "${GITEA:-}" ]; then
  echo "GITEA is $GITEA, which is no program. Put that right, or unset it." >&2
  exit 1
fi

VERSION=1.25.5
# Gitea refuses to run as root, so tests start it as another user, who could not read root's home.
CACHE="/var/tmp/muster-test-gitea-$(id -u)"
umask 022
mkdir -p "$CACHE"
if [ -L "$CACHE" ] || [ ! -O "$CACHE" ]; then
  echo "$CACHE is not yours, so nothing in it is run. Set GITEA to a Gitea of your own." >&2
  exit 1
fi

if [ ! -e "$CACHE/$VERSION/installed" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "Gitea is missing. Put it on the PATH, set GITEA, or install micromamba so that it can be fetched." >&2
    exit 1
  fi
  echo "Installing Gitea into $CACHE" >&2
  rm -rf "${CACHE:?}/$VERSION"
  micromamba create -q -y -p "$CACHE/$VERSION" --override-channels -c conda-forge "gitea=$VERSION" >&2
  touch "$CACHE/$VERSION/installed"
fi
echo "$CACHE/$VERSION/bin/gitea"
