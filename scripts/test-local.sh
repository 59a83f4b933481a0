#!/bin/sh
# Runs the built program against a real llama-server and a real Ollama, with a model of 135 million parameters.
# Arguments go to vitest; `--install` only installs. TEMPLATES may name a copy of llama.cpp's models/templates.
set -eu
cd "$(dirname "$0")/.."

LOCAL="$PWD/.cache/local"
MODEL=https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main
UPSTREAM=https://raw.githubusercontent.com/ggml-org/llama.cpp/master/models/templates
mkdir -p "$LOCAL/model" "$LOCAL/templates"

# download URL FILE
download() {
  [ -f "$2" ] || { echo "Downloading $1" && curl -fsSL "$1" -o "$2.part" && mv "$2.part" "$2"; }
}

if [ ! -x "$LOCAL/ollama/bin/ollama" ]; then
  command -v micromamba >/dev/null || { echo "Install micromamba, which gets llama.cpp and Ollama." >&2 && exit 2; }
  echo "Installing llama.cpp and Ollama into $LOCAL"
  # Apart, since each brings its own ggml, and Ollama crashes on the other's.
  for program in llama.cpp ollama; do
    micromamba create -qy -p "$LOCAL/$program" --override-channels -c conda-forge "$program=*=cpu*"
  done
fi
for file in config.json generation_config.json special_tokens_map.json tokenizer.json tokenizer_config.json model.safetensors; do
  download "$MODEL/$file" "$LOCAL/model/$file"
done
[ -z "${TEMPLATES:-}" ] || cp "$TEMPLATES"/*.jinja "$LOCAL/templates/"
for name in $(node test/local/servers.mjs templates); do
  download "$UPSTREAM/$name.jinja" "$LOCAL/templates/$name.jinja"
done
[ -f "$LOCAL/model.gguf" ] || node test/local/servers.mjs convert
[ "${1:-}" = --install ] && exit 0

npm run --silent build:node
exec node_modules/.bin/vitest run --config test/local/vitest.config.ts "$@"
