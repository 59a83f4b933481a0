// How much of each request a real llama-server has to read again. The server counts, and a script gives the replies.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { isInstalled, startLlama, startRelay, TEMPLATES } from "../../test/local/servers.mjs";
import { COMPLETE } from "../model.mjs";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const STEPS = 30;
const WHAT = "Prompt tokens that llama-server evaluates at a step ÷ the tokens that are new";

export const LLAMA_ROW = isInstalled()
  ? {
      sides: [["llama", "cache", {}]],
      lines: ({ evaluated, added }) => [
        { what: WHAT, value: evaluated / added, from: [evaluated, added], must: 1.2, aim: 1 },
      ],
    }
  : { sides: [], lines: () => [{ what: "Skipped: no llama-server. `npm run test:local -- --install` installs it." }] };

/** A solo job reads a file and runs `wc` in turn. Qwen's template drops the thinking before any later `user` message. */
export async function cache({ dir, home, env }) {
  const replies = Array.from({ length: STEPS }, (_, step) => {
    const path = `file${step}.txt`;
    writeFileSync(join(dir, path), `A line of the file ${step}.\n`.repeat(5));
    return [step % 2 ? { name: "bash", args: { command: `wc ${path}` } } : { name: "read", args: { path } }];
  });
  const llama = await startLlama({ template: TEMPLATES.qwen3 });
  const relay = await startRelay(llama.url, [...replies, [COMPLETE]]);
  try {
    const providers = { llama: { api: "openai-chat", baseUrl: `${relay.url}/v1` } };
    writeFileSync(join(home, "config.yaml"), JSON.stringify({ model: "llama/smol", providers }));
    const args = [MAIN, "run", "Look at every file.", "--solo", "--approve", "all"];
    await promisify(execFile)(process.execPath, args, { cwd: dir, env });
  } finally {
    relay.stop();
    await llama.stop();
  }
  const [first, ...later] = relay.steps;
  assert.equal(later.length, STEPS);
  return {
    evaluated: later.reduce((sum, step) => sum + step.evaluated, 0) / STEPS,
    added: (later.at(-1).tokens - first.tokens) / STEPS,
  };
}
