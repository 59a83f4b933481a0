import { describe, expect, test } from "vitest";
import type { Fragment, JobEvent } from "../src/types/event.js";
import { member, until } from "./support/cli.js";
import { call, complete, never, write } from "./support/model.js";
import { listenTo, serverProject } from "./support/server.js";
import { describeStores } from "./support/stores.js";
import { pacedModel } from "./web/paced-model.js";
import { png } from "./web/png.js";

const MIB = 2 ** 20;
const upload = (name: string, content: Buffer | string) => ({ name, data: Buffer.from(content).toString("base64") });

async function answered(...project: Parameters<typeof serverProject>) {
  const served = await serverProject(...project);
  const { id } = await served.api.post("/conversations", { goal: "Hello", attach: [upload("a.png", png(4, 4))] });
  await served.api.settled(id);
  const log = async (query = ""): Promise<JobEvent[]> =>
    (await served.api.get(`/jobs/${id}/log?limit=500${query}`)).items;
  return { ...served, id, log };
}

describe("a conversation over HTTP", () => {
  test("takes turns, once for each key, and shows and undoes one of them", async () => {
    const { api, id, log, read } = await answered({
      lead: ["Hi.", write("a.txt"), "Wrote a.", write("b.txt"), "Wrote b."],
    });
    for (const text of ["Write a", "Write a", "Write b"]) {
      await api.post(`/jobs/${id}/say`, { text }, { "idempotency-key": text });
      await api.settled(id);
    }
    expect(await log("&type=job.finished")).toMatchObject([
      { summary: "Hi.", turn: { number: 1, paths: [] } },
      { summary: "Wrote a.", turn: { number: 2, paths: ["a.txt"] } },
      { summary: "Wrote b.", turn: { number: 3, paths: ["b.txt"] } },
    ]);
    expect(await api.get(`/jobs/${id}/diff?turn=last`)).toMatchObject({ turn: 3, paths: ["b.txt"] });
    expect(await api.post(`/jobs/${id}/undo`, { turn: 2 })).toEqual({ paths: ["a.txt"] });
    expect(read("b.txt")).toBe("x\n");
    await api.post(`/jobs/${id}/adjust`, { checks: ["cat b.txt", "cat a.txt"] });
    expect((await api.post(`/jobs/${id}/check`)).checks).toMatchObject([{ passed: true }, { passed: false }]);
  });

  test("an interrupted turn waits for a person's words", async () => {
    const { api, model } = await serverProject({ lead: ({ index }) => (index === 0 ? never() : "Stopped.") });
    const { id } = await api.post("/conversations", { goal: "Go" });
    await until(() => expect(model.requests).toHaveLength(1));
    expect(await api.refusal("POST", `/jobs/${id}/check`)).toBe("409 job_unfinished");
    await api.post(`/jobs/${id}/interrupt`);
    expect((await api.settled(id)).paused).toMatchObject({ kind: "person" });
    await api.post(`/jobs/${id}/say`, { text: "Stop there" });
    await until(async () => expect((await api.get(`/jobs/${id}`)).summary).toBe("Stopped."));
  });

  test("another member may watch but not speak, and another workspace sees nothing", async () => {
    const { api, id, log, person, serve } = await answered(
      { lead: () => "Hi." },
      { settings: { permissions: { deny: ["Bash(rm *)"] } } },
    );
    const [{ files }] = (await log("&type=message.attached")) as [Extract<JobEvent, { type: "message.attached" }>];
    const image = `/jobs/${id}/images/${files[0]?.image?.id}`;
    const [onlooker, stranger] = [await person("member"), await serve({ workspace: "other" })];

    for (const [verb, body] of Object.entries({
      say: { text: "Hi" },
      interrupt: {},
      adjust: {},
      check: {},
      leave: {},
    })) {
      const answers = [api.as(), onlooker, stranger].map((who) => who.refusal("POST", `/jobs/${id}/${verb}`, body));
      expect(
        (await Promise.all(answers)).map((answer) => answer.slice(0, 3)),
        verb,
      ).toEqual(["401", "403", "404"]);
    }
    expect(await onlooker.get(image)).toEqual({ mediaType: "image/png", data: png(4, 4).toString("base64") });
    for (const path of [image, `/jobs/${id}/fragments`]) expect(await stranger.refusal("GET", path)).toMatch(/^404/);
    const { id: other } = await api.post("/conversations", { goal: "No images" });
    expect(await api.refusal("GET", image.replace(id, other))).toBe("404 not_found");
    expect(await api.refusal("POST", `/jobs/${id}/adjust`, { checks: ["rm -r src"] })).toBe("403 forbidden");
  });

  test("refuses bad input, and starts no turn for it", async () => {
    const { api, id, log } = await answered({ lead: () => "Hi." });
    const cases: [object, string][] = [
      [{}, "400 bad_request"],
      [{ text: " \n" }, "422 empty_message"],
      [{ text: "x".repeat(MIB) }, "422 over_limit"],
      [{ text: "Hi", to: "nobody" }, "404 unknown_member"],
      [{ text: "Hi", model: "other" }, "400 bad_request"],
      [{ text: "Hi", attach: ["notes.txt"] }, "400 bad_request"],
      [{ text: "Hi", attach: [{ name: "a.txt", data: "not base64!" }] }, "400 bad_request"],
      [{ text: "Hi", attach: [upload("a.png", "words")] }, "422 bad_image"],
      [{ text: "Hi", attach: [upload("a.png", png(8001, 1))] }, "422 image_too_large"],
      [{ text: "Hi", attach: [upload("a.bin", "\0\x01\0")] }, "422 bad_attachment"],
      [{ text: "Hi", attach: Array(21).fill(upload("a.txt", "a")) }, "422 over_limit"],
    ];
    for (const [body, refusal] of cases) {
      expect(await api.refusal("POST", `/jobs/${id}/say`, body), JSON.stringify(body).slice(0, 80)).toBe(refusal);
    }
    expect(await api.refusal("GET", `/jobs/${id}/diff?turn=9`)).toBe("404 unknown_turn");
    expect(await api.refusal("GET", `/jobs/${id}/diff?turn=0`)).toBe("400 bad_request");
    expect(await api.refusal("GET", `/live?jobs=${[...Array(51).keys()]}`)).toBe("400 bad_request");
    expect(await api.refusal("POST", "/conversations", { goal: "Hi", planFirst: true, readOnly: true })).toBe(
      "422 bad_plan",
    );
    expect(await log("&type=turn.started")).toEqual([]);
    expect((await api.get("/jobs")).items).toHaveLength(1);
  });

  test("only the routes that take files take a body of over 1 MiB", async () => {
    const { api, id } = await answered({ lead: () => "Hi." });
    const attach = (bytes: number) => [upload("log.txt", "a line of a log\n".repeat(bytes / 16))];
    await api.post(`/jobs/${id}/say`, { text: "Read it", attach: attach(16 * MIB) });
    await api.post("/conversations", { goal: "Read it", attach: attach(2 * MIB) });
    expect(await api.refusal("POST", `/jobs/${id}/say`, { text: "Hi", attach: attach(19 * MIB) })).toBe(
      "413 body_too_large",
    );
    expect(await api.refusal("POST", `/jobs/${id}/adjust`, { checks: ["x".repeat(MIB)] })).toBe("413 body_too_large");
  });

  test("a log can leave out the steps of all but the lead, across pages", async () => {
    const { api, id, log } = await answered({
      lead: [call("task", member("scout")), "Done."],
      scout: [complete("Looked.")],
    });
    const paged: JobEvent[] = [];
    for (let cursor = "0"; cursor !== null; ) {
      const page = await api.get(`/jobs/${id}/log?steps=lead&limit=2&cursor=${cursor}`);
      paged.push(...page.items);
      cursor = page.nextCursor;
    }
    const scouts = (await log("&member=scout")).map(({ seq }) => seq);
    expect(scouts).not.toEqual([]);
    expect(paged).toEqual((await log()).filter(({ seq }) => !scouts.includes(seq)));
  });
});

describeStores((fresh) => {
  test("searches what was asked and answered, in pages", async () => {
    const settings = { database: (await fresh()).database };
    const { api } = await serverProject(
      { lead: ({ news }) => (news.includes("Größe") ? "It is 100% teal." : "No.") },
      { settings },
    );
    const ids: string[] = [];
    for (const goal of ["Paint the shed", "Mow the lawn", "Paint the fence"]) {
      ids.push((await api.settled((await api.post("/conversations", { goal })).id)).id);
    }
    await api.post(`/jobs/${ids[0]}/say`, { text: "Welche Größe?" });
    await api.settled(ids[0] as string);
    const search = (words: string, more = "") => api.get(`/jobs?q=${encodeURIComponent(words)}${more}`);
    const found = async (words: string) => (await search(words)).items.map(({ id }: { id: string }) => id);

    expect(await found("GRÖSSE teal shed")).toEqual([ids[0]]);
    expect(await found("%")).toEqual([ids[0]]);
    expect(await found("paint lawn")).toEqual([]);
    const first = await search("paint", "&limit=1");
    expect(first.items).toMatchObject([{ id: ids[2] }]);
    expect(await search("paint", `&limit=1&cursor=${first.nextCursor}`)).toMatchObject({
      items: [{ id: ids[0] }],
      nextCursor: null,
    });
  });

  test("fragments reach the readers of every node who may see the job, and are not stored", async () => {
    const model = await pacedModel();
    const { api, serve } = await serverProject(
      {},
      { settings: { ...model.settings, database: (await fresh()).database } },
    );
    const [second, stranger] = [await serve(), await serve({ workspace: "other" })];
    const { id } = await api.post("/conversations", { goal: "Speak" });
    const reply = await model.next();
    const listen = async (node: typeof api, path: string) => listenTo<Fragment>(await node.request("GET", path)).items;
    const outside = await listen(stranger, `/live?jobs=${id}`);
    const readers = [
      await listen(api, `/jobs/${id}/fragments`),
      await listen(second, `/jobs/${id}/fragments`),
      await listen(second, `/live?jobs=missing,${id},${id}`),
    ];
    let offset = 0;
    await until(() => {
      reply.say(".");
      offset++;
      for (const items of readers) expect(items.filter(({ text }) => text)).not.toEqual([]);
    });

    // This is more than one NOTIFY can carry.
    const long = "語🙂".repeat(3000);
    reply.say(long);
    for (const items of readers) {
      const heard = () => items.filter((item) => item.offset >= offset);
      await until(() =>
        expect(
          heard()
            .map(({ text }) => text)
            .join(""),
        ).toBe(long),
      );
      expect(heard()[0]).toMatchObject({ jobId: id, member: "lead", kind: "text", offset });
    }
    expect(JSON.stringify(await api.get(`/jobs/${id}/export`))).not.toContain("語");
    expect(outside.filter(({ text }) => text)).toEqual([]);
    expect(readers[2]).toContainEqual({ jobIds: null });
    reply.end();
    expect((await api.settled(id)).status).toBe("completed");
  });
});
