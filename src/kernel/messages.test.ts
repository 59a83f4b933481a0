import { expect, test } from "vitest";
import { type DrivenJob, hand, owner, pooled, startJob } from "../../test/support/kernel.js";
import { describeStores, testStore } from "../../test/support/stores.js";
import { QUESTION, requestApproval, waitFor } from "./commands/approvals.js";
import { sendMessage } from "./commands/messages.js";
import { decideAsPerson, sendAsPerson, stopAsPerson } from "./commands/people.js";
import { endRun } from "./commands/runs.js";
import { markStarted, recordReply } from "./commands/steps.js";

const send = (job: DrivenJob, from: string, to: string, text = "Hello.") =>
  job.as(from, (tx, { member }) => sendMessage(tx, member, to, text));

async function ask(job: DrivenJob, name: string, tool = "bash", meanwhile?: "approved") {
  await job.read(name);
  return job.as(name, async (tx, { member, run }) => {
    const approval = await requestApproval(tx, member, { tool, args: "push", reason: "Why?", like: ["Bash(push)"] });
    if (meanwhile) await decideAsPerson(tx, approval.code, meanwhile, {});
    await endRun(tx, run.id, { wait: waitFor(approval) });
    return approval;
  });
}

describeStores((fresh) => {
  async function running() {
    const job = await startJob(await testStore(await fresh()), [owner("a"), owner("b"), hand("idle")]);
    await job.dispatch();
    return job;
  }

  test("a message wakes its recipient, and a broadcast all but the sender", async () => {
    const job = await running();
    await send(job, "a", "IDLE", "a\0b");
    expect(await job.dispatch()).toEqual(["idle"]);
    expect([await job.read("idle"), await job.read("idle")]).toEqual([["a: a\0b"], []]);
    expect(await job.as("idle", (_, { task }) => task)).toBeNull();
    await job.rest("idle");
    expect(await job.dispatch()).toEqual([]);
    expect((await send(job, "a", "*")).reached).toEqual(["lead", "b", "idle"]);
    expect(await job.dispatch()).toEqual(["lead", "idle"]);
  });

  test("a message that arrives as its recipient goes idle is read once", async () => {
    const job = await running();
    await job.read("b");
    await send(job, "a", "b");
    await job.deliver("b");
    expect(await job.dispatch()).toEqual(["b"]);
    expect(await job.read("b")).toEqual(["a: Hello."]);
    await job.rest("b");
    expect(await job.dispatch()).toEqual([]);
  });

  test("a teammate whose task is cancelled while it waits is still woken for its mail", async () => {
    const job = await startJob(await testStore(await fresh()), [hand("worker"), pooled("chore")]);
    await job.dispatch();
    await ask(job, "worker");
    await job.command((tx) => sendAsPerson(tx, "worker", "Hello."));
    await job.command((tx) => stopAsPerson(tx, "chore"));
    expect(await job.dispatch()).toContain("worker");
    expect(await job.read("worker")).toEqual(["user: Hello."]);
  });

  test("refuses an unknown or cancelled recipient, and a long text", async () => {
    const job = await running();
    await expect(send(job, "a", "nobody")).rejects.toThrow("The members are: lead, a, b, idle.");
    await expect(send(job, "a", "b", "x".repeat(8001))).rejects.toThrow("send the file's path");
    await send(job, "a", "b", "😀".repeat(8000));
    await job.command((tx) => stopAsPerson(tx, "b"));
    await expect(send(job, "a", "b")).rejects.toThrow('"b" was cancelled');
  });

  test("a member that waits for a reply keeps its task, and the lead hears if none can come", async () => {
    const job = await running();
    await job.rest("a", "b");
    expect(await job.dispatch()).toEqual([]);
    expect(await job.task("a")).toMatchObject({ status: "in_progress", waitingFor: { kind: "reply", from: "b" } });
    expect((await job.status()).runs[0]?.finishReason).toBe("waiting");
    await job.deliver("b");
    expect(await job.dispatch()).toEqual(["lead"]);
    expect((await job.read("lead")).at(-1)).toContain('"a" waits for a reply from "b"');
    await send(job, "lead", "a");
    expect(await job.dispatch()).toEqual(["a"]);
  });

  test("ends an exchange after 20 messages, tells the lead once, and starts over when a person speaks", async () => {
    const job = await running();
    for (let round = 0; round < 10; round++) {
      expect([(await send(job, "a", "b")).refused, (await send(job, "b", "a")).refused]).toEqual([[], []]);
    }
    expect([(await send(job, "a", "b")).refused, (await send(job, "b", "a")).refused]).toEqual([["b"], ["a"]]);
    await job.dispatch();
    expect(await job.read("lead")).toEqual([expect.stringContaining("exchanged 20 messages")]);
    await job.command((tx) => sendAsPerson(tx, "a", "Go on."));
    expect((await send(job, "a", "b")).reached).toEqual(["b"]);
  });

  test("an interruption answers the open calls and stops only that member", async () => {
    const job = await running();
    await job.read("a");
    const call = { type: "call" as const, id: "1", name: "bash", args: {} };
    await job.as("a", async (tx, state) => {
      for (const open of (await recordReply(tx, state, { parts: [call, call] })).calls.slice(0, 1))
        markStarted(tx, state, open);
    });
    await job.command((tx) => sendAsPerson(tx, "a", "Not that.", true));
    expect((await job.events()).filter(({ type }) => type === "step.result")).toMatchObject([
      { text: expect.stringContaining("outcome unknown") },
      { text: expect.stringContaining("did nothing") },
    ]);
    await job.end("a");
    expect(await job.dispatch()).toEqual(["a"]);
    expect(await job.read("a")).toEqual(["user: Not that."]);
    await job.deliver("b");
  });

  test("an approval holds up one member, and no message stands in for it", async () => {
    const job = await running();
    const { code } = await ask(job, "a");
    await send(job, "b", "a", "Approved.");
    expect([await job.dispatch(), (await job.status()).paused]).toEqual([[], null]);
    await job.deliver("b");
    expect([await job.dispatch(), (await job.status()).paused]).toEqual([[], { kind: "approval", id: code }]);
    await job.command((tx) => decideAsPerson(tx, code, "approved", { always: true }));
    expect(await job.dispatch()).toEqual(["a"]);
    expect(await job.row()).toMatchObject({ granted: ["Bash(push)"], paused: null });
    await expect(job.command((tx) => decideAsPerson(tx, code, "denied", {}))).rejects.toThrow("already approved");
  });

  test("a denial grants nothing, and is shown with the same call from another member", async () => {
    const job = await running();
    const { code } = await ask(job, "a");
    await job.command((tx) => decideAsPerson(tx, code, "denied", { answer: "Never.", always: true }));
    expect((await job.row()).granted).toEqual([]);
    expect((await ask(job, "b")).request.deniedBefore).toBe("Never.");
    await job.command((tx) => stopAsPerson(tx, "b"));
    expect((await job.status()).approvals.map(({ status }) => status)).toEqual(["denied", "withdrawn"]);
  });

  test("a decision that comes before the run has ended is not lost", async () => {
    const job = await running();
    await ask(job, "a", "bash", "approved");
    expect(await job.dispatch()).toEqual(["a"]);
  });

  test("a person's message answers the lead's question", async () => {
    const job = await startJob(await testStore(await fresh()));
    await job.dispatch();
    await ask(job, "lead", QUESTION);
    await job.dispatch();
    expect((await job.status()).paused).toMatchObject({ kind: "person", reason: "Why?" });
    await job.command((tx) => sendAsPerson(tx, "lead", "Because."));
    expect(await job.dispatch()).toEqual(["lead"]);
    expect((await job.status()).approvals).toMatchObject([{ status: "approved", answer: "Because." }]);
  });
});
