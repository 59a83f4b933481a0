import { execFileSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { commitMessage } from "../src/forge/commit-message.js";
import { parseRemote } from "../src/forge/locate.js";
import { cliProject } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { setUp } from "./support/jobs.js";
import { bash, call, complete, inOrder, write } from "./support/model.js";

const TEN = Array.from({ length: 10 }, (_, at) => `line ${at + 1}\n`).join("");
const edit = (path: string, old_text: string, new_text: string) => call("edit", { path, old_text, new_text });
const refusal = (code: string, message: RegExp) => ({ code, message: expect.stringMatching(message) });

function hook(dir: string, name: string, script: string) {
  putFiles(dir, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(dir, ".git/hooks", name), 0o755);
}

test("only the job's lines are committed, and what the person has staged or changed stays so", async () => {
  const summary = "It was wrong.\n\n# Not a comment\n--amend $(touch ran)";
  const lead = [
    edit("a.txt", "line 5\n", "FIVE\n"),
    bash("rm gone.txt"),
    complete(summary, [], { title: "--all `x`" }),
  ];
  const w = await setUp({ lead }, { git: true, files: { "a.txt": TEN, "gone.txt": "x\n" } });
  putFiles(w.dir, { "a.txt": TEN.replace("line 1\n", "STAGED\n") });
  w.git("add", "a.txt");
  putFiles(w.dir, { "a.txt": TEN.replace("line 1\n", "STAGED\n").replace("line 10", "UNSTAGED"), "mine.txt": "x\n" });
  const { id } = await w.run();
  const files = w.text("a.txt");

  const job = await w.muster.job();
  expect(await job.commit()).toEqual({
    commit: w.git("rev-parse", "HEAD"),
    subject: "--all `x`",
    paths: ["a.txt", "gone.txt"],
  });
  expect(w.git("log", "-1", "--format=%an <%ae>|%cn|%B")).toBe(
    `Test <test@example.com>|Test|--all \`x\`\n\n${summary}\n\nMuster-Job: ${id}`,
  );
  expect(w.git("show", "HEAD:a.txt")).toBe(TEN.replace("line 5", "FIVE").trim());
  expect(w.git("diff", "--cached", "-U0").match(/^[+-]\w.*/gm)).toEqual(["-line 1", "+STAGED"]);
  expect(w.git("diff", "-U0").match(/^[+-]\w.*/gm)).toEqual(["-line 10", "+UNSTAGED"]);
  expect([w.text("a.txt"), w.git("status", "--porcelain")]).toEqual([files, "MM a.txt\n?? mine.txt"]);
  expect(await job.commit()).toBeNull();
});

test("changes that build on the person's own are refused by name", async () => {
  const w = await setUp(
    { lead: [edit("a.txt", "MINE", "OURS"), complete("Done.")] },
    { git: true, files: { "a.txt": TEN } },
  );
  putFiles(w.dir, { "a.txt": TEN.replace("line 5", "MINE") });
  await w.run();

  await expect((await w.muster.job()).commit()).rejects.toMatchObject(refusal("mixed_changes", /a\.txt/));
  expect(w.git("rev-list", "--count", "HEAD")).toBe("1");
});

test("a hook that fails loses nothing, and one that rewrites a file is followed", async () => {
  const w = await setUp({ lead: [write("a.txt", "raw\n"), complete("Add it")] }, { git: true });
  putFiles(w.dir, { "staged.txt": "x\n" });
  w.git("add", "staged.txt");
  hook(w.dir, "pre-commit", 'echo "REFUSED $(git diff --cached --name-only)"; exit 1');
  await w.run();
  const job = await w.muster.job();

  await expect(job.commit()).rejects.toMatchObject(refusal("commit_failed", /REFUSED a\.txt$/));
  expect(w.git("status", "--porcelain")).toBe("A  staged.txt\n?? a.txt");
  hook(w.dir, "pre-commit", "echo formatted > a.txt; git add a.txt");
  hook(w.dir, "commit-msg", 'echo "Change-Id: I1" >> "$1"');
  await job.commit();
  expect([w.git("show", "HEAD:a.txt"), w.git("status", "--porcelain")]).toEqual(["formatted", "A  staged.txt"]);
  expect(w.git("log", "-1", "--format=%B")).toBe(`Add it\n\nMuster-Job: ${job.id}\nChange-Id: I1`);
});

test("an index that could not follow a commit is brought up to date by running it again", async () => {
  const w = await setUp({ lead: [write("a.txt", "one\n"), complete("Add it")] }, { git: true });
  putFiles(w.dir, { "staged.txt": "x\n" });
  w.git("add", "staged.txt");
  await w.run();
  const job = await w.muster.job();
  // As an editor does that runs git in the background.
  hook(w.dir, "post-commit", "touch .git/index.lock");
  await expect(job.commit()).rejects.toMatchObject(refusal("git_busy", /is committed as .* run: muster commit/));

  rmSync(join(w.dir, ".git/index.lock"));
  expect(await job.commit()).toBeNull();
  expect([w.git("show", "HEAD:a.txt"), w.git("status", "--porcelain")]).toEqual(["one", "A  staged.txt"]);
});

test.each(["shared", "worktree"] as const)("each commit of a %s job has only its new turns", async (isolation) => {
  const turn = (text: string) => [write("a.txt", `${text}\n`), complete(`Write ${text}`)];
  const w = await setUp({ lead: inOrder(...turn("one"), ...turn("two")) }, { git: true });
  const job = await w.start({ isolation });
  await job.result();
  await job.commit();
  await job.continue("Again.");
  await job.result();
  await job.commit();

  expect(w.git("log", "-2", "--format=%s|%b").split("\n\n")).toEqual(
    ["two", "one"].map((text) => `Write ${text}|Muster-Job: ${job.id}`),
  );
  expect([w.git("show", "HEAD:a.txt"), w.git("status", "--porcelain")]).toEqual(["two", ""]);
});

test("a commit is signed, and stored with the repository's line ends, as the person's own would be", async () => {
  const lead = [write("a.txt", "one\r\ntwo\r\n"), complete("Add it")];
  const w = await setUp({ lead }, { git: true, files: { ".gitattributes": "*.txt text eol=crlf\n" } });
  const signer = join(w.top, "signer");
  putFiles(w.top, { signer: "#!/bin/sh\ncat >/dev/null\necho '\n[GNUPG:] SIG_CREATED ' >&2\necho SIGNED\n" });
  chmodSync(signer, 0o755);
  w.git("config", "commit.gpgSign", "true");
  w.git("config", "gpg.program", signer);
  await (await w.start()).result();
  await (await w.muster.job()).commit();

  expect(w.git("cat-file", "commit", "HEAD")).toContain("gpgsig SIGNED");
  expect([w.git("show", "HEAD:a.txt"), w.git("status", "--porcelain")]).toEqual(["one\ntwo", ""]);
});

test("work that failed or was undone, and a merge that is under way, are refused", async () => {
  const lead = inOrder(write("a.txt"), call("fail", { reason: "No." }), complete("Done."));
  const w = await setUp({ lead }, { git: true });
  const job = await w.start();
  await job.result();
  await expect(job.commit()).rejects.toMatchObject(refusal("not_completed", /muster continue/));
  await job.continue("Finish.");
  await job.result();
  await job.undo();
  await expect(job.commit()).rejects.toMatchObject(refusal("undone", /--redo/));
  await job.undo({ redo: true });
  putFiles(w.dir, { ".git/MERGE_HEAD": `${w.git("rev-parse", "HEAD")}\n` });
  await expect(job.commit()).rejects.toMatchObject(refusal("git_busy", /merge is under way/));
  w.git("merge", "--quit");
  expect((await job.commit())?.paths).toEqual(["a.txt"]);
});

test("a conversation commits with /commit, even as a repository's first, unless the project has such a command", async () => {
  const lead = inOrder("It is empty.", write("a.txt"), "Add the file", "Theirs ran.");
  const p = await cliProject({ lead });
  execFileSync("git", ["init", "-q"], { cwd: p.dir, env: p.env });
  const chat = async (input: string) => {
    const { child, ended } = p.start("chat");
    child.stdin.end(input);
    return (await ended).stdout;
  };

  expect(await chat("What is here?\nAdd a file.\n/commit\n/commit\n")).toContain("Nothing to commit");
  expect(p.git("log", "--format=%s")).toBe("Add the file");
  putFiles(p.dir, { ".claude/commands/commit.md": "THEIR-PROMPT\n" });
  await chat("/commit\n");
  expect(p.model.requests.at(-1)?.text).toContain("THEIR-PROMPT");
});

test("any summary and title make a message with one subject line, and nothing that git or a terminal would obey", () => {
  const text = fc.string({
    unit: fc.oneof(fc.string({ unit: "binary", maxLength: 1 }), fc.constantFrom("\n", "\0", " ", "\x1b", "\r")),
    size: "medium",
  });
  const delivered = (summary, title) => ({ summary, title, jobId: "j", changedPaths: [], parts: [] }) as never;
  fc.assert(
    fc.property(text, fc.option(text, { nil: undefined }), (summary, title) => {
      const message = commitMessage([delivered(summary, title)], "j");
      expect(message).toMatch(/^\S[^\n]*\n\n(.*\n\n)?Muster-Job: j\n$/s);
      expect(message).not.toMatch(/[^\P{Cc}\n\t]/u);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ["https://github.com/o/r.git", { host: "github.com", site: "https://github.com" }],
  ["https://user:secret@GitHub.com/o/r/", { host: "github.com", site: "https://github.com" }],
  ["http://git.example.com:3000/gitea/o/r", { host: "git.example.com:3000", site: "http://git.example.com:3000" }],
  ["git@GitHub.com:o/r.git", { host: "github.com" }],
  ["ssh://git@git.example.com:2222/o/r.git", { host: "git.example.com:2222" }],
  ["/srv/o/r.git", null],
  ["file:///srv/o/r.git", null],
  ["https://github.com/o", null],
  ["", null],
])("the remote %j", (url, address) => {
  expect(parseRemote(url)).toEqual(address && { owner: "o", repo: "r", ...address });
});
