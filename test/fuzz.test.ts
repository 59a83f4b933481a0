import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { commandCalled, promptOf } from "../src/config/commands.js";
import { readPlan } from "../src/config/plan.js";
import { loadProject } from "../src/config/project.js";
import { parseRule } from "../src/config/rule.js";
import { parseRemote } from "../src/forge/locate.js";
import { readMentions, writeMention } from "../src/issues/comments/mentions.js";
import { listJobs } from "../src/kernel/queries/jobs.js";
import { openHost } from "../src/open.js";
import { collect } from "../src/runtime/mailbox.js";
import { draftJob } from "../src/runtime/start.js";
import { decide } from "../src/tools/gate.js";
import { Refusal } from "../src/types/refusal.js";
import { freshProject, putFiles, tempFolder } from "./support/folders.js";
import { hand, startJob } from "./support/kernel.js";
import { hasProgram } from "./support/needs.js";
import { freshScope } from "./support/scope.js";
import { storeOptions, testStore } from "./support/stores.js";

/** `FUZZ=20` tries twenty times as much, from another seed. */
const SCALE = Number(process.env.FUZZ ?? 1);
const runs = (count: number) => ({ seed: SCALE, numRuns: count * SCALE });

const ODD = ["\0", "\ufeff", "\r\n", "\n", "\t", "\u2028", "\ud800", "é", "前", "😀", "\\", '"', "'", " ", "__proto__"];

const soup = (words: string[], maxLength = 12) =>
  fc.array(fc.constantFrom(...words), { maxLength, size: "max" }).map((parts) => parts.join(""));

/** A sound text with a few pieces put in, taken out or swapped for others. */
function damaged(sound: fc.Arbitrary<string>, words: string[]) {
  const edit = fc.tuple(fc.nat(9973), fc.constantFrom(0, 0, 1, 2, 7), fc.constantFrom("", ...words));
  return fc.tuple(sound, fc.array(edit, { maxLength: 3 })).map(([text, edits]) =>
    edits.reduce((whole, [place, length, word]) => {
      const at = place % (whole.length + 1);
      return whole.slice(0, at) + word + whole.slice(at + length);
    }, text),
  );
}

/** What `work` gives, or `undefined` for a refusal that a person can read. Any other error fails the test. */
async function unlessRefused<T>(work: () => T) {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    expect(error.message).not.toMatch(/\[object |\n\s+at .*:\d+/);
    expect(error.message.length).toBeLessThan(10_000);
  }
}

test("a rule is refused when it is read, or the gate can decide by it", async () => {
  const { scope } = freshScope({ "src/a.js": "" }, { sandbox: "off" });
  const glob = [..."*?[]{}()!#/\\-^,|+@$.", "**", "//", "~/", "../", "src", "a.js", "git push", ":*", "[z-a]", ...ODD];
  const rule = fc.tuple(fc.constantFrom("Read", "Edit", "Bash", "Agent", "mcp__a"), soup(glob, 6));
  const rules = damaged(
    rule.map(([tool, specifier]) => `${tool}(${specifier})`),
    glob,
  );
  let accepted = 0;
  const property = fc.asyncProperty(rules, fc.constantFrom("deny", "ask", "allow"), async (text, list) => {
    if (!(await unlessRefused(() => parseRule(text)))) return;
    accepted++;
    const policy = { ...scope.policy, [list]: list === "allow" ? [[text]] : [text] };
    const verdictOn = async (access: Parameters<typeof decide>[0][0]) =>
      (await decide([access], { ...scope, policy })).verdict;
    await verdictOn({ kind: "read", path: "src/a.js" });
    await verdictOn({ kind: "command", command: "git push > src/a.js" });
    await verdictOn({ kind: "delegate", profile: "worker" });
    expect(await verdictOn({ kind: "write", path: "../outside" })).toBe("deny");
  });
  await fc.assert(property, runs(500));
  expect(accepted).toBeGreaterThan(100);
});

test.runIf(hasProgram("bash"))("a command that the gate allows never runs a denied program in real bash", async () => {
  const { scope, top, dir } = freshScope({}, { sandbox: "off", allow: [["Bash"]], deny: ["Bash(nope *)"] });
  // The shell finds this one program and no other, and no piece below can name a path, loop or define a function.
  const [bin, witness] = [join(top, "bin"), join(top, "ran")];
  putFiles(bin, { nope: `#!/bin/sh\n: > ${witness}\n` });
  chmodSync(join(bin, "nope"), 0o755);
  // `%` is the inner command, and `§` a dollar sign.
  const frames = [
    ...["echo $(%)", "echo `%`", 'echo "$(%)"', "echo '%'", 'echo "%"', "( % )", "{ %; }", "true && %", "echo | %"],
    ...["echo # %", "echo \\\n%", ": <<E\n%\nE", ": <<'E'\n%\nE", ": <<-E\n\t%\n\tE", ': <<< "%"', "eval '%'", "A=1 %"],
    ...["echo §{A:-%}", 'echo "§{A:-%}"', "echo $((1 + %))", "[[ -n % ]]", "case a in a) % ;; esac", "echo $'%'"],
    ...["if true; then %; fi", "command %", "! %", "time %", "A=(%)", "echo $[%]", "echo §{A[%]}", "echo §{A#%}"],
  ];
  const commands = fc
    .array(fc.constantFrom(...frames), { minLength: 1, maxLength: 3 })
    .map((some) => some.reduce((inner, frame) => frame.replace("§", "$").replace("%", () => inner), "nope x"));
  const pieces = [..."'\"`\\#;\n(){}$ \r", "$(", "${", "$'", "\\\n", "\nE\n", "''"];

  let allowed = 0;
  const property = fc.asyncProperty(damaged(commands, pieces), async (command) => {
    if ((await decide([{ kind: "command", command }], scope)).verdict !== "allow") return;
    allowed++;
    rmSync(witness, { force: true });
    spawnSync("/bin/bash", ["--norc", "-c", command], { cwd: dir, env: { PATH: bin }, timeout: 20_000 });
    expect(existsSync(witness)).toBe(false);
  });
  spawnSync("/bin/bash", ["--norc", "-c", "nope"], { env: { PATH: bin } });
  expect(existsSync(witness)).toBe(true);
  await fc.assert(property, runs(800));
  expect(allowed).toBeGreaterThan(50);
});

test("a mention is found in any text that holds one, and never in code or a quotation", () => {
  const party = { type: "agent", id: "a1" } as const;
  const marks = [..."[]()<>`*_!&#@-:~", "```", "    ", "> ", "](", "mention://", "agent/", "a1", ...ODD];
  const text = soup([...marks, writeMention(party, "one")], 20);
  const property = fc.property(text, soup(marks).filter(Boolean), (rest, name) => {
    expect(readMentions(`${writeMention(party, name)}\n\n${rest}`)[0]).toEqual(party);
    expect(readMentions(`${"~".repeat(30)}\n${rest}`)).toEqual([]);
    expect(readMentions(`> ${rest.replaceAll("\n", "\n> ")}`)).toEqual([]);
  });
  fc.assert(property, runs(400));
});

const PLAN = `goal: Ship it
lead: false
checks: [npm test]
members:
  - &first { name: api, goal: Build, roots: [src], criteria: [Works], output_schema: { type: object } }
  - name: pool
    profile: worker
  - <<: *first
    name: web
    depends_on: [api]
tasks:
  - { name: docs, goal: "Write", roots: [], checks: ["true"], depends_on: [web], risk: D1 }
`;

test("a damaged plan starts a job, or is refused and leaves none", async () => {
  const { dir, home, env, top } = freshProject();
  putFiles(home, { "config.yaml": "sandbox: off\n" });
  const host = await openHost({ dir, home, env, model: "ollama/none" });
  onTestFinished(() => host.close());
  const words = [..."[]{}:,-&*!|>#%?", "null", "1e999", "docs", "root", "../", "!!set ", "*first", "---\n", ...ODD];

  let started = 0;
  const property = fc.asyncProperty(damaged(fc.constant(PLAN), words), async (text) => {
    putFiles(top, { "plan.yaml": text });
    await unlessRefused(async () => {
      const { plan, locate } = await readPlan(join(top, "plan.yaml"), host.settings.limits);
      expect(locate(["members", 1, "name"])).toContain("plan.yaml");
      await host.kernel.transact(await draftJob(host, { dir, plan }));
      started++;
    });
  });
  await fc.assert(property, runs(500));
  expect(started).toBeGreaterThan(50);
  expect(await host.kernel.store.read((session) => listJobs(session, null, { limit: 1e6 }))).toHaveLength(started);
});

test("a damaged command is left out with a notice, or gives a prompt that holds its arguments as they were typed", async () => {
  const where = freshProject();
  const sound = fc.constantFrom(
    "---\ndescription: Reviews.\nargument-hint: [path]\n---\nReview $ARGUMENTS.\n",
    "Review it.\n",
  );
  const words = ["---", "---\n", ": ", "[", "{", "&a ", "*a", "!!js/function ", "$ARGUMENTS", "!`id`", ...ODD];
  const typed = soup(["$&", "$'", "$1", "$ARGUMENTS", "x", "/", "\n", "é"]).map((text) => `<${text}>`);
  const property = fc.asyncProperty(damaged(sound, words), typed, async (text, args) => {
    putFiles(where.home, { "commands/review.md": text });
    const { commands, notices } = await loadProject(where);
    const called = commandCalled(commands, `/Review ${args}`);
    if (called?.command) expect(promptOf(called.command, called.args, 1e6)).toContain(args);
    else expect(notices.join()).toContain("review.md");
  });
  await fc.assert(property, runs(150));
});

test("a damaged remote names no repository, or one whose token goes to the remote's own host", () => {
  const sound = fc.constantFrom("https://u:p@a.example:81/o/r.git", "git@a.example:o/r.git", "ssh://git@a.example/o/r");
  const property = fc.property(
    damaged(sound, ["@", ":", "/", "//", "..", "#", "?", "%2f", "b.example", ...ODD]),
    (url) => {
      const address = parseRemote(url);
      if (!address) return;
      expect(`${address.owner}/${address.repo}`).toMatch(/^[^/?#\s]+\/[^/?#\s]*$/);
      if (address.site) expect(new URL(address.site).host).toBe(address.host);
    },
  );
  fc.assert(property, runs(500));
});

test("a dropped file becomes one message, is set aside, or waits to be finished", async () => {
  const job = await startJob(await testStore(storeOptions()), [hand("api")]);
  const mail = tempFolder();
  const letter = damaged(fc.constant('{"to": "api", "text": "Hello there."}'), [
    ..."{}[]:,*",
    "null",
    "\\u0000",
    ...ODD,
  ]);
  const content = fc.oneof({ weight: 4, arbitrary: letter }, fc.json(), fc.uint8Array());
  const count = (folder: string) =>
    existsSync(join(mail, folder))
      ? readdirSync(join(mail, folder)).filter((name) => name.endsWith(".json")).length
      : 0;
  const messages = async () => (await job.row()).counts.messages;

  const property = fc.asyncProperty(soup(["a", "%", "..", " ", "é", "\n"], 4), content, async (name, bytes) => {
    const before = await messages();
    putFiles(mail, { [`drop/x${name}.json`]: bytes });
    await collect(job.kernel, job.id, mail);
    await collect(job.kernel, job.id, mail);
    expect((await messages()) - before + count("rejected") + count("drop")).toBe(1);
    for (const folder of ["drop", "rejected"]) rmSync(join(mail, folder), { recursive: true, force: true });
  });
  await fc.assert(property, runs(300));
  expect(await messages()).toBeGreaterThan(30);
});
