#!/bin/sh
# Runs the tests of pull requests against a real Gitea, and against a stand-in for GitHub whose every request and reply
# is validated against GitHub's OpenAPI description. Arguments go to vitest.
set -eu
cd "$(dirname "$0")/.."

DESCRIPTION="@octokit/openapi@24.0.0"
VALIDATOR="ajv@8.21.0 ajv-formats@3.0.1"
CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/muster-test-forges"

if [ "$(cat "$CACHE/installed" 2>/dev/null)" != "$DESCRIPTION $VALIDATOR" ]; then
  echo "Installing GitHub's description of its API into $CACHE"
  mkdir -p "$CACHE"
  # shellcheck disable=SC2086
  npm install --prefix "$CACHE" --ignore-scripts --no-audit --no-fund --save-exact $VALIDATOR
  # The package unpacks to 400 MB, of which one file is wanted.
  archive="$CACHE/$(npm pack --loglevel error --pack-destination "$CACHE" "$DESCRIPTION")"
  tar -xzOf "$archive" package/generated/api.github.com.json >"$CACHE/api.github.com.json"
  rm "$archive"
  echo "$DESCRIPTION $VALIDATOR" >"$CACHE/installed"
fi

GITEA="$(sh scripts/find-gitea.sh)"
export GITEA TEST_GITHUB_DESCRIPTION="$CACHE"
exec node_modules/.bin/vitest run --config test/forges/vitest.config.ts "$@"
