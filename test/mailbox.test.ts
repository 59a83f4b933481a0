import { closeSync, existsSync, futimesSync, openSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openMuster } from "../src/index.js";
import { cliProject, eventsIn, member, until } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { complete, type ModelRequest, send } from "./support/model.js";
import { latch } from "./support/panes.js";

/** A job whose member "a" waits for mail, and delivers once it has read "finish". */
async function setUp() {
  const waiting = ({ news, step }: ModelRequest) =>
    news.includes("finish") ? complete("Done.") : send("x/y", `Ping ${step}.`, { wait_for_reply: true });
  // While this one thinks, the job is not stalled.
  const thought = latch();
  const { dir, env, model } = await cliProject({ a: waiting, "x/y": () => thought.opened.then(() => "Noted.") });
  async function open() {
    const muster = await openMuster({ dir, env });
    onTestFinished(() => muster.close());
    return muster;
  }
  const muster = await open();
  const job = await muster.start({ plan: { goal: "Wait.", lead: false, members: [member("a"), { name: "x/y" }] } });
  const mail = join((await job.status()).folder, "mail");
  const read = (path: string) => readFileSync(join(mail, path), "utf8");
  const inbox = (name: string): object[] => eventsIn(read(`inboxes/${name}.jsonl`));
  await until(() => expect(inbox("a")).toHaveLength(1));
  const heard = (text: string) => (model.of("a").at(-1)?.text.split(text).length ?? 1) - 1;
  return { muster, open, job, mail, read, inbox, heard, thought };
}

const letter = (text: string, to = "a") => JSON.stringify({ to, text });

test("a dropped file becomes one message, and the mirror shows it consumed and why the member rests", async () => {
  const { job, mail, inbox, heard, thought } = await setUp();
  expect(inbox("a")).toMatchObject([{ type: "idle", reason: "waiting", waitingFor: { kind: "reply", from: "x/y" } }]);
  putFiles(mail, { "drop/ONE.JSON": `\ufeff{\r\n"to": "A", "text": "finish"}\r\n`, "drop/next.tmp": "{" });
  await until(() => expect(heard("finish")).toBe(1));
  thought.open();

  expect((await job.result()).status).toBe("completed");
  expect(heard('Message from "mailbox" (outside this job):\n> finish')).toBe(1);
  expect(inbox("a")).toMatchObject([
    { type: "message", from: "mailbox", text: "finish", consumed: true, consumedBy: expect.any(Number) },
    { type: "idle", reason: "completed" },
  ]);
  expect(readdirSync(join(mail, "inboxes"))).toEqual(["a.jsonl", "x_y.3.jsonl"]);
  expect(readdirSync(join(mail, "drop"))).toEqual(["next.tmp"]);
});

test("a bad file is set aside with the reason, and a half-written one gets time", async () => {
  const { job, mail, read, heard } = await setUp();
  const half = letter("slow news");
  putFiles(join(mail, "drop"), {
    "a-half.json": half.slice(0, 15),
    "broken.json": "{to: a}",
    "empty.json": letter(" "),
    "key.json": '{"to": "a", "txt": "hello"}',
    "nobody.json": letter("hello", "b"),
  });
  symlinkSync(join(mail, "drop/a-half.json"), join(mail, "drop/link.json"));
  // However long the waits below take, these two look as if they were still being written.
  const unfinished = ["a-half.json", "broken.json"].map((name) => openSync(join(mail, "drop", name), "r"));
  const writing = setInterval(() => {
    for (const file of unfinished) futimesSync(file, new Date(), new Date());
  }, 50);
  onTestFinished(() => {
    clearInterval(writing);
    for (const file of unfinished) closeSync(file);
  });

  await until(() => expect(read("rejected/nobody.json.txt")).toContain("The members are: a, x/y."));
  expect(read("rejected/empty.json.txt")).toContain("empty");
  expect(read("rejected/key.json.txt")).toContain("txt");
  expect(read("rejected/link.json.txt")).toContain("not an ordinary file");
  expect(readdirSync(join(mail, "drop"))).toEqual(["a-half.json", "broken.json"]);

  putFiles(mail, { "drop/a-half.json": half });
  await until(() => expect(heard("slow news")).toBe(1));
  clearInterval(writing);
  await until(() => expect(read("rejected/broken.json")).toBe("{to: a}"));
  expect(read("rejected/broken.json.txt")).toContain("It is not JSON");
  let notices = 0;
  for await (const event of job.events({ follow: false })) {
    if (event.type === "job.notice" && event.text.includes("set aside")) notices++;
  }
  expect(notices).toBe(5);
});

test("after a crash each file still counts once, and a deleted mirror is rebuilt", async () => {
  const { muster, open, mail, inbox, heard } = await setUp();
  putFiles(mail, { "drop/1.json": letter("stored") });
  await until(() => expect(inbox("a")[0]).toMatchObject({ id: 2, text: "stored", consumed: true }));
  await muster.close();

  // What a crash leaves just after the command that stores a message, and in the middle of it.
  putFiles(mail, { "taken/2.json": letter("stored"), "taken/9.json": letter("cut short") });
  rmSync(join(mail, "inboxes"), { recursive: true });
  await (await (await open()).job()).resume();

  await until(() => expect(heard("cut short")).toBe(1));
  expect(heard("stored")).toBe(1);
  await until(() => expect(inbox("a")).toMatchObject([{ text: "stored" }, { text: "cut short" }, { type: "idle" }]));
  expect(existsSync(join(mail, "rejected"))).toBe(false);
});
