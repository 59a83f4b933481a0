#!/bin/sh
# Builds and tests a small project with each package manager, in Muster's sandbox. It downloads their dependencies.
# It needs Python, Cargo, Go, Maven, CMake and a C compiler, and installs pnpm, Yarn and uv. Arguments go to vitest.
set -eu
cd "$(dirname "$0")/.."

PINS="pnpm-10=pnpm@10.34.10 pnpm-12=pnpm@12.31.0 yarn-1=yarn@1.22.22 yarn-4=@yarnpkg/cli-dist@4.19.0 uv=uv==0.13.15"
TOOLS="${XDG_CACHE_HOME:-$HOME/.cache}/muster-test-tools"

if [ "$(cat "$TOOLS/installed" 2>/dev/null)" != "$PINS" ]; then
  echo "Installing pnpm, Yarn and uv into $TOOLS"
  for pin in $PINS; do
    case $pin in
      uv=*) python3 -m pip install --quiet --upgrade --target "$TOOLS/uv" "${pin#*=}" ;;
      *) npm install --global --prefix "$TOOLS/${pin%%=*}" --allow-scripts=pnpm --no-audit --no-fund "${pin#*=}" ;;
    esac
  done
  echo "$PINS" >"$TOOLS/installed"
fi

[ -n "${MUSTER_IS_BUILT:-}" ] || npm run build:node
TEST_TOOLS="$TOOLS" exec node_modules/.bin/vitest run --config test/ecosystems/vitest.config.ts "$@"
