#!/bin/sh
# Runs the real Claude Code, Codex, OpenCode and Gemini CLI against a scripted model, with only loopback in reach.
# Arguments go to vitest; `--install` only installs the agents.
set -eu
cd "$(dirname "$0")/.."

PINS="@agentclientprotocol/claude-agent-acp@0.101.0 @agentclientprotocol/codex-acp@2.13.0 opencode-ai@1.19.5 @google/gemini-cli@0.72.0"
AGENTS="${XDG_CACHE_HOME:-$HOME/.cache}/muster-test-agents"

if [ "$(cat "$AGENTS/installed" 2>/dev/null)" != "$PINS" ]; then
  echo "Installing the agents into $AGENTS (1.4 GB)"
  mkdir -p "$AGENTS"
  # shellcheck disable=SC2086
  npm install --prefix "$AGENTS" --ignore-scripts --no-audit --no-fund --save-exact $PINS
  echo "$PINS" >"$AGENTS/installed"
fi
[ "${1:-}" = --install ] && exit 0

# Crashes are tested on the built program. It gets a folder of its own, so that this disturbs neither dist/ nor another run.
mkdir -p .cache
BUILD="$(mktemp -d "$PWD/.cache/test-agents.XXXXXX")"
trap 'rm -rf "$BUILD"' EXIT
npx tsc --noCheck --composite false --incremental --declaration false --outDir "$BUILD/dist" --tsBuildInfoFile "$BUILD/tsbuildinfo"
cp package.json "$BUILD/"

# Root needs no user namespace, and inside one it could not enter other users' folders.
[ "$(id -u)" = 0 ] && NAMESPACES=--net || NAMESPACES="--net --map-root-user"
mkdir "$BUILD/home"
# shellcheck disable=SC2086
env -i PATH="$(dirname "$(command -v node)"):/usr/sbin:/usr/bin:/sbin:/bin" HOME="$BUILD/home" CI="${CI:-}" NO_COLOR=1 \
  TEST_AGENTS="$AGENTS" TEST_MUSTER="$BUILD/dist/cli/main.js" \
  unshare $NAMESPACES sh -ec 'ip link set lo up; exec node_modules/.bin/vitest run --config test/agents/vitest.config.ts "$@"' sh "$@"
