// Counts the source files in which a function runs during one `complete` call: node bench/call-path.mjs [CHECKOUT]
// The call is a lead's, with one changed file and one check, from the model's reply until its result is stored.
// The check outlasts the scheduler's sweep, so that what runs in the background is always counted.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { Session } from "node:inspector";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const dist = pathToFileURL(resolve(process.argv[2] ?? ".", "dist/")).href;
const inspector = new Session();
inspector.connect();
inspector.post("Profiler.enable");
inspector.post("Profiler.startPreciseCoverage", { callCount: true });

/** The files that have run since the last time. */
function filesRun() {
  let files;
  inspector.post("Profiler.takePreciseCoverage", (_, { result }) => {
    const ran = result.filter(
      ({ url, functions }) => url.startsWith(dist) && functions.some(({ ranges }) => ranges[0].count > 0),
    );
    files = ran.map(({ url }) => url.slice(dist.length + 1)).sort();
  });
  return files;
}

const calls = [
  ["write", { path: "a.txt", content: "a\n" }],
  ["complete", { summary: "Wrote a.txt." }],
];
const model = createServer(async (request, response) => {
  await text(request);
  if (request.method !== "POST") return response.writeHead(404).end();
  const [name, args] = calls.shift();
  if (name === "complete") filesRun();
  const call = { index: 0, id: name, type: "function", function: { name, arguments: JSON.stringify(args) } };
  const chunk = {
    choices: [{ index: 0, delta: { tool_calls: [call] }, finish_reason: "tool_calls" }],
    usage: { prompt_tokens: 3000, completion_tokens: 10 },
  };
  response
    .writeHead(200, { "content-type": "text/event-stream" })
    .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
});
await new Promise((listening) => model.listen(0, "127.0.0.1", listening));

const top = mkdtempSync(join(tmpdir(), "muster-call-path-"));
const [dir, home] = [join(top, "project"), join(top, "home")];
for (const folder of [dir, home]) mkdirSync(folder);
execFileSync("git", ["init", "-q", dir]);
const provider = { api: "openai-chat", baseUrl: `http://127.0.0.1:${model.address().port}/v1`, contextWindow: 100000 };
writeFileSync(join(home, "config.yaml"), JSON.stringify({ model: "script/model", providers: { script: provider } }));

const { Kernel } = await import(`${dist}/kernel/kernel.js`);
const { transact } = Kernel.prototype;
let [files, commands] = [null, 0];
Kernel.prototype.transact = async function (work, firstJob) {
  let isLast = false;
  if (calls.length === 0 && !files) commands++;
  const stop = this.onCommit(({ events }) => {
    isLast ||= events.some(({ body }) => body.type === "step.result" && body.tool === "complete");
  });
  try {
    return await transact.call(this, work, firstJob);
  } finally {
    stop();
    if (isLast) files ??= filesRun();
  }
};

const { openMuster } = await import(`${dist}/index.js`);
const muster = await openMuster({ dir, home, env: { PATH: process.env.PATH, HOME: home } });
const job = await muster.start({ goal: "Write a.txt.", checks: ["sleep 2.5"] });
const { status } = await job.result();
await muster.close();
model.close();
rmSync(top, { recursive: true });
console.log(files.join("\n"));
console.log(`${status}: ${files.length} files, ${commands} commands`);
