import { describe, expect, test } from "vitest";
import { FORGES } from "../support/forges/both.js";
import { startGitHub } from "../support/forges/github.js";
import { eventually, forgeProject, turn } from "../support/forges/project.js";
import { times } from "../support/jobs.js";
import { bash, call, complete, inOrder, never } from "../support/model.js";

const FAILS = { name: "lint", state: "failure", description: "LINT-SAYS-NO" } as const;

/** Holds Muster's next look, so that all which `work` does is there for one. */
async function between(w, work: () => Promise<unknown>) {
  let release = () => {};
  const gate = new Promise<undefined>((resolve) => {
    release = () => resolve(undefined);
  });
  let isHeld = false;
  w.proxy.hooks.before = ({ path }) => {
    isHeld ||= /^pulls\/\d+$/.test(path);
    return isHeld ? gate : undefined;
  };
  await eventually(() => isHeld);
  await work();
  release();
}

describe.each(FORGES)("on %s", (_name, start) => {
  test("one turn gets a failed check, comments and a conflict, and is answered once; nothing else costs a call", async () => {
    const lead = inOrder(
      ...turn("a.txt", "one\n"),
      bash("cat a.txt b.txt base.txt"),
      ...turn("a.txt", "both\n", "Mend it"),
    );
    const w = await forgeProject(await start(), { lead }, { files: { "a.txt": "start\n" } });
    const { forge } = w;
    const { job, pull } = await w.watched();
    await forge.comment("stranger", 1, "FROM-A-STRANGER");
    await forge.commentOnLine("stranger", 1, "a.txt", 1, "FROM-A-STRANGER");
    await forge.review("reviewer", 1, "approved", "Looks good.");
    await forge.ci((await forge.head("main")) ?? "", { name: "flaky", state: "failure" });
    await forge.ci(pull.head, { name: "flaky", state: "failure", description: "ON-THE-BASE-TOO" });
    await w.looked();
    expect(w.calls("lead")).toBe(2);

    await between(w, async () => {
      await forge.commentOnLine("reviewer", 1, "a.txt", 1, "RENAME-THIS");
      await forge.comment("reviewer", 1, "AND-A-QUESTION");
      const head = await forge.commit("reviewer", pull.branch, { "b.txt": "THEIR-FILE\n" }, { message: "Theirs" });
      await forge.ci(pull.head, { name: "old", state: "failure", description: "FOR-AN-OLDER-HEAD" });
      await forge.ci(head, {
        ...FAILS,
        log: `START\n${"filler\n".repeat(5000)}\x1b[31mTHE-END\x1b[0m ${forge.tokens.author}`,
      });
      // A change of CI's own would need a reviewer, if it were taken for the agent's.
      await forge.commit("reviewer", "main", {
        "a.txt": "base\n",
        "base.txt": "NEW-ON-MAIN\n",
        ".github/workflows/notes.txt": "x\n",
      });
    });
    const [answer] = await w.answers(1);

    const { news } = w.request("lead", 2);
    for (const fact of [
      /reviewer comments on "a.txt", line 1:\n> RENAME-THIS/,
      /AND-A-QUESTION/,
      /conflicts in a\.txt \(from line 1\)/,
      /LINT-SAYS-NO/,
      /conflicts with .* main, in "a.txt"/,
    ])
      expect(news).toMatch(fact);
    expect(news.includes("> THE-END [redacted]")).toBe(forge.keepsLogs);
    expect(w.request("lead", 3).results).toMatch(/<<<<<<<.*one.*=======.*base.*>>>>>>>.*THEIR-FILE.*NEW-ON-MAIN/s);
    expect(answer).toMatch(
      new RegExp(
        `pushed ${await forge.head(pull.branch)} for 2 comments, a failed check and a conflict.*> a.txt now says both`,
        "s",
      ),
    );
    expect(await w.log(pull.branch)).toEqual(["Write a.txt|Test", "Theirs|reviewer", "Mend it|Test"]);
    expect(await forge.git("diff", "--name-only", `main...${pull.branch}`)).toBe("a.txt\nb.txt");
    expect((await w.pull()).body).toMatch(/says one\.\n\n### Checks.*5,000 tokens/s);
    expect((await job.diff()).paths).toEqual(["a.txt", "b.txt"]);

    await w.looked();
    await forge.merge(1);
    expect(await job.result()).toMatchObject({ status: "completed", pullRequest: { state: "merged" } });
    expect([w.model.requests.length, (await w.answers(1)).length]).toEqual([5, 1]);
    expect(w.request("lead", -1).text).not.toMatch(
      /FROM-A-STRANGER|ON-THE-BASE-TOO|FOR-AN-OLDER-HEAD|Looks good|START/,
    );
  });

  test("after three rounds with no word from a person it stops and says so, until one speaks", async () => {
    const lead = ({ index }) => turn("a.txt", `${index >> 1}\n`)[index % 2];
    const w = await forgeProject(await start(), { lead });
    const { job, pull } = await w.watched();
    for (let round = 1; round <= 4; round++) {
      await w.forge.ci((await w.forge.head(pull.branch)) ?? "", FAILS);
      await w.answers(round);
    }
    expect((await job.result()).publishing).toEqual({
      state: "stopped",
      reason: expect.stringMatching(/after 3 rounds/),
    });
    await job.resume();
    await job.result();
    expect([w.calls("lead"), (await w.answers(4)).slice(3)]).toEqual([
      8,
      [expect.stringMatching(/stopped after 3 rounds/)],
    ]);

    await w.forge.comment("reviewer", 1, "TRY-THIS");
    await job.resume();
    await w.answers(5);
    expect(w.request("lead", 8).news).toMatch(/TRY-THIS.*LINT-SAYS-NO/s);
    await w.forge.close(1);
    expect((await job.result()).pullRequest?.state).toBe("closed");
  });
});

test("a thousand comments are one turn, and a named bot counts where another does not", async () => {
  const lead = inOrder(...turn("a.txt", "one\n"), complete("They are all answered."));
  const w = await forgeProject(await startGitHub(), { lead }, { entry: { bots: ["Stranger"] } });
  const { job } = await w.watched();
  await between(w, async () => {
    for (let at = 0; at < 1000; at++) await w.forge.comment(at % 2 ? "reviewer" : "stranger", 1, `NOTE-${at}`);
  });

  expect(await w.answers(1)).toEqual([expect.stringMatching(/looked at 1000 comments, and changed nothing/)]);
  expect(times(w.request("lead", 2).news, "NOTE-")).toBe(1000);
  await w.looked();
  await job.stop();
  expect([w.calls("lead"), (await job.result()).publishing]).toEqual([3, undefined]);
});

test("a stranger's copy of a marker silences nothing, a turn that fails says so, and a merge ends a turn", async () => {
  const lead = inOrder(
    ...turn("a.txt", "one\n"),
    call("write", { path: "a.txt", content: "half\n" }),
    call("fail", { reason: "CANNOT" }),
    never,
  );
  const w = await forgeProject(await startGitHub(), { lead });
  const { job, pull } = await w.watched();
  await w.forge.comment("stranger", 1, `<!-- muster ${job.id} answer-1 -->`);
  await w.forge.ci(pull.head, FAILS);
  const [answer] = await w.answers(1);
  expect(answer).toMatch(/could not deal with a failed check, and has pushed nothing.*> CANNOT/s);
  expect(await w.forge.head(pull.branch)).toBe(pull.head);

  await w.forge.comment("reviewer", 1, `${answer.replace(/^/gm, "> ")}\n\nA-REPLY`);
  await w.asked("lead", 5);
  await w.forge.merge(1);
  expect(await job.result()).toMatchObject({ status: "cancelled", pullRequest: { state: "merged" } });
});

test("a commit that someone pushes during a round, and that conflicts with it, gets a round of its own", async () => {
  const theirs = async () => {
    await w.forge.commit("reviewer", (await w.pull()).branch, { "a.txt": "theirs\n" }, { message: "Theirs" });
    return complete("Mended.");
  };
  const lead = inOrder(...turn("a.txt", "one\n"), turn("a.txt", "ours\n")[0], theirs, ...turn("a.txt", "both\n"));
  const w = await forgeProject(await startGitHub(), { lead });
  const { pull } = await w.watched();
  await w.forge.comment("reviewer", 1, "Change it.");

  expect(await w.answers(1)).toEqual([expect.stringMatching(/for a comment, then a conflict.*Mended.*says both/s)]);
  expect(await w.log(pull.branch)).toEqual(["Write a.txt|Test", "Theirs|reviewer", "Mended.|Test"]);
  expect(await w.forge.file(pull.branch, "a.txt")).toBe("both\n");
});

test("a job in the checkout has its rounds there, but not once the person is on another branch", async () => {
  const w = await forgeProject(await startGitHub(), {
    lead: inOrder(...turn("a.txt", "one\n"), ...turn("a.txt", "two\n")),
  });
  const job = await w.start();
  await job.result();
  await job.publish({ watch: true });
  const { branch } = await w.pull();
  w.git("switch", "-c", "elsewhere");
  await w.forge.comment("reviewer", 1, "Change it.");
  expect((await job.result()).publishing?.reason).toMatch(/Switch back to main/);

  w.git("switch", "main");
  await job.resume();
  await w.answers(1);
  expect([await w.forge.file(branch, "a.txt"), w.text("a.txt")]).toEqual(["two\n", "two\n"]);
});
