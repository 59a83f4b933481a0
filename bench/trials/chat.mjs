// A conversation on a pseudo-terminal and in a browser: how late a streamed word shows, and how late a key's echo.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { median } from "../meter.mjs";
import { sendReply } from "../model.mjs";

const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const WORDS = 200;
/** About as fast as a hosted model writes. */
const WORD_GAP_MS = 20;
const KEYS = 100;
const REPLY = `## A heading\n\n${"Some **words** and `code` in a paragraph. ".repeat(12)}\n\n\`\`\`js\n${"const a = f(1);\n".repeat(12)}\`\`\``;

const now = () => performance.timeOrigin + performance.now();
const wordOf = (n) => `w${n}x`;

/** Streams word by word if asked to, and notes when each was written. */
async function startModel(home) {
  const sentAt = [];
  const server = createServer(async (request, response) => {
    if (!request.url.endsWith("/chat/completions")) return response.writeHead(404).end();
    const { messages } = JSON.parse(await text(request));
    if (!messages.at(-1).content.endsWith("Stream.")) return sendReply(response, REPLY);
    const send = (delta, finish_reason) =>
      response.write(`data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (let n = 0; n < WORDS; n++) {
      await sleep(WORD_GAP_MS);
      sentAt.push(now());
      send({ content: wordOf(n) + (n % 50 === 49 ? "\n\n" : " ") });
    }
    send({}, "stop");
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const script = { api: "openai-chat", baseUrl: `http://127.0.0.1:${server.address().port}/v1`, contextWindow: 1e6 };
  writeFileSync(join(home, "config.yaml"), JSON.stringify({ model: "script/script", providers: { script } }));
  return sentAt;
}

/** `script` gives the program a pseudo-terminal, and passes its bytes on as they come. */
async function openTerminal(dir, env) {
  const command = `stty cols 100 rows 40; exec '${process.execPath}' '${MAIN}'`;
  const child = spawn("script", ["-qfec", command, "/dev/null"], { cwd: dir, env: { ...env, TERM: "xterm-256color" } });
  child.stdout.setEncoding("utf8");
  /** Resolves to the time at which a text is next written. */
  const written = (wanted) =>
    new Promise((resolve) => {
      let seen = "";
      child.stdout.on("data", function look(chunk) {
        seen = seen.slice(-wanted.length) + chunk;
        if (seen.includes(wanted)) resolve(child.stdout.off("data", look) && now());
      });
    });
  let turns = 0;
  await written("/help");
  return {
    child,
    written,
    turn: (line) => child.stdin.write(`${line}\r`) && written(`Turn ${++turns} has completed`),
    close: () => child.stdin.write("\x04") && once(child, "exit"),
  };
}

function delays(sentAt, shownAt) {
  const sorted = sentAt.map((at, n) => shownAt[n] - at).sort((a, b) => a - b);
  if (sorted.length !== WORDS || sorted.some(Number.isNaN)) throw new Error("Not every word was shown.");
  return { medianMs: median(sorted), slowMs: sorted[Math.floor(WORDS * 0.95)] };
}

/** `elsewhere`: the turn is run by another process. */
export async function terminalWords({ dir, home, env, elsewhere }) {
  const sentAt = await startModel(home);
  const terminal = await openTerminal(dir, env);
  await terminal.turn("Hello.");
  const shownAt = [];
  terminal.child.stdout.on("data", (chunk) => {
    for (const [, n] of chunk.matchAll(/w(\d+)x/g)) shownAt[n] ??= now();
  });
  const ended = terminal.written("Turn 2 has completed");
  if (elsewhere)
    await once(spawn(process.execPath, [MAIN, "continue", "Stream."], { cwd: dir, env, stdio: "ignore" }), "exit");
  else terminal.child.stdin.write("Stream.\r");
  await ended;
  await terminal.close();
  return delays(sentAt, shownAt);
}

/** The turn is run in a terminal, and the page is served by another process. A word counts once it is in the page. */
export async function browserWords({ dir, home, env }) {
  const sentAt = await startModel(home);
  const terminal = await openTerminal(dir, env);
  await terminal.turn("Hello.");
  const server = spawn(process.execPath, [MAIN, "serve", "--port", "0", "--json"], {
    cwd: dir,
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const { url, token, loginUrl } = JSON.parse((await once(createInterface(server.stdout), "line"))[0]);
  const { items } = await (await fetch(`${url}/api/v1/jobs`, { headers: { authorization: `Bearer ${token}` } })).json();
  const { chromium } = await import("playwright-core");
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", env });
  try {
    const page = await browser.newPage();
    await page.goto(`${loginUrl}&job=${items[0].id}`);
    await page.getByRole("button", { name: /^Sign in as / }).click();
    await page.getByText("A heading").waitFor();
    // The page's stream opens in a shared worker, where it cannot be awaited.
    await sleep(2000);
    await page.evaluate(() => {
      window.shownAt = [];
      new MutationObserver(() => {
        const at = performance.timeOrigin + performance.now();
        for (const [, n] of document.body.textContent.matchAll(/w(\d+)x/g)) window.shownAt[n] ??= at;
      }).observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    await terminal.turn("Stream.");
    await page.getByText(wordOf(WORDS - 1)).waitFor();
    return delays(sentAt, await page.evaluate(() => window.shownAt));
  } finally {
    await Promise.all([browser.close(), terminal.close(), server.kill() && once(server, "exit")]);
  }
}

export async function echo({ dir, home, env, turns }) {
  await startModel(home);
  const terminal = await openTerminal(dir, env);
  for (let n = 0; n < turns; n++) await terminal.turn(`Message ${n}.`);
  await sleep(1000);
  const times = [];
  for (let n = 0; n < KEYS; n++) {
    const [shown, at] = [terminal.written("§".repeat((n % 50) + 1)), now()];
    terminal.child.stdin.write("§");
    times.push((await shown) - at);
    if (n % 50 === 49) terminal.child.stdin.write("\x15");
    await sleep(30);
  }
  await terminal.close();
  return { ms: median(times) };
}
