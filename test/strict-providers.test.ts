import { describe, expect, test } from "vitest";
import { cliProject, member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { call, complete, never, write } from "./support/model.js";
import { KEY } from "./support/model-run.js";
import { refusal, startWire } from "./support/model-wires.js";
import { STRICT_NAMES, startStrict } from "./support/strict/provider.js";

const read = (path: string) => call("read", { path });
const LONG = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`${n}.txt`, `${`${n}`.repeat(79)}\n`.repeat(250)]));

describe.each(STRICT_NAMES)("%s", (name) => {
  test("takes a team job with a compaction, a restart and a follow-up, and its cache holds", async () => {
    const provider = await startStrict(name, {
      lead: [
        call("team_create", { members: [member("helper")] }),
        "I will wait.",
        write("a.txt"),
        complete("Done.", ["a.txt"]),
        [read("a.txt"), read("a.txt")],
        complete("Done again."),
      ],
      helper: [...Object.keys(LONG).map(read), never, read("short.txt"), complete("Helped.")],
    });
    const cli = await cliProject({}, { files: { ...LONG, "short.txt": "Short.\n" } });
    const providers = Object.entries(provider.providers).map(([key, own]) => [key, { ...own, contextWindow: 30_000 }]);
    const settings = { model: provider.model, providers: Object.fromEntries(providers) };
    putFiles(cli.home, { "config.yaml": JSON.stringify(settings) });
    cli.env.STRICT_KEY = KEY;

    const first = cli.start("run", "Do it.", "--approve", "all", "--json");
    await until(async () => {
      expect(provider.refusals).toEqual([]);
      expect(provider.of("helper")).toHaveLength(6);
      expect(first.output.stdout).toContain("I will wait.");
    });
    first.child.kill("SIGKILL");
    await first.ended;
    await cli.exits(0, "resume", "--approve", "all", "--json");
    await cli.exits(0, "continue", "Once more.", "--approve", "all", "--json");

    expect(await cli.status()).toMatchObject({ status: "completed", summary: "Done again." });
    expect(provider.refusals).toEqual([]);
    expect(provider.requests.filter(({ dropped }) => dropped > 0)).toEqual([]);
    expect(provider.requests.filter(({ isCompaction }) => isCompaction)).toMatchObject([{ member: "helper" }]);
    expect([provider.of("lead").length, provider.of("helper").length]).toEqual([6, 8]);
    for (const who of ["lead", "helper"]) {
      const requests = provider.requests.filter((request) => request.member === who);
      for (const [index, after] of requests.entries()) {
        const before = requests[index - 1];
        if (!before || before.isCompaction || after.isCompaction) continue;
        expect(after.blocks.slice(0, before.blocks.length), `${who}, request ${index}`).toEqual(before.blocks);
        expect(after.tokens.read, `${who}, request ${index}`).toBe(before.tokens.input);
      }
    }
    expect(provider.typeErrors()).toEqual([]);
  });
});

test("a key in a header stays hidden when the provider quotes it", async () => {
  const wire = await startWire(refusal(401, { message: `Access denied for ${KEY}` }));
  const cli = await cliProject();
  const azure = { api: "openai-responses", baseUrl: wire.url, headers: { "api-key": `\${GATEWAY}` } };
  putFiles(cli.home, { "config.yaml": JSON.stringify({ model: "azure/gpt-6-sol", providers: { azure } }) });
  cli.env.GATEWAY = KEY;
  const { stdout, stderr } = await cli.exits(3, "run", "Do it.", "--json");

  expect(wire.requests[0]?.headers["api-key"]).toBe(KEY);
  expect(stdout).toContain("Access denied for");
  expect(stdout + stderr).not.toContain(KEY);
});
