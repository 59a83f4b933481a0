import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { describeStores, testStore } from "../../test/support/stores.js";
import { insertRows, statement } from "./statement.js";

const messages = statement((db) => db.selectFrom("messages").selectAll().orderBy("id"));
const versions = statement((db) => db.selectFrom("migrations").select("version").orderBy("version"));

const message = (id: number, text = "hello") => ({
  ...{ jobId: "job", id, toId: 1, fromId: null, sender: text, text },
  ...{ images: null, quiet: true, consumedBy: null, createdAt: 2 ** 45 },
});

describeStores((fresh) => {
  test("gives back what was written, whatever characters it holds", async () => {
    const store = await testStore(await fresh());
    const rows = ["a\0b", "\u00010\u0001\0\u00011", "前端 '; --", ""].map((text, id) => message(id, text));
    await store.write((session) => insertRows(session, "messages", rows));
    expect(await store.read((session) => session.run(messages, {}))).toEqual(rows);
  });

  test("keeps nothing of a transaction that throws, or whose statement fails", async () => {
    const store = await testStore(await fresh());
    const thrown = store.write(async (session) => {
      await insertRows(session, "messages", [message(1)]);
      throw new Error("No.");
    });
    await expect(thrown).rejects.toThrow("No.");
    const doubled = store.write(async (session) => {
      for (const id of [2, 2, 3]) await insertRows(session, "messages", [message(id)]);
    });
    await expect(doubled).rejects.toThrow(/unique/i);
    expect(await store.read((session) => session.run(messages, {}))).toEqual([]);
  });

  test("a read sees one state while another connection commits", async () => {
    const options = await fresh();
    const [reader, writer] = [await testStore(options), await testStore(options)];
    const seen = await reader.read(async (session) => {
      await session.run(messages, {});
      await writer.write((other) => insertRows(other, "messages", [message(1)]));
      return session.run(messages, {});
    });
    expect(seen).toEqual([]);
    expect(await reader.read((session) => session.run(messages, {}))).toHaveLength(1);
  });

  test("two connections of one process write at the same time", async () => {
    const options = await fresh();
    const stores = [await testStore(options), await testStore(options)];
    const writes = stores.map((store, id) =>
      store.write(async (session) => {
        await setImmediate();
        await insertRows(session, "messages", [message(id)]);
      }),
    );
    await Promise.all(writes);
    expect(await stores[0]?.read((session) => session.run(messages, {}))).toHaveLength(2);
  });

  test("another connection hears an announcement", async () => {
    const options = await fresh();
    const [one, other] = [await testStore(options), await testStore(options)];
    const heard = vi.fn();
    other.listen(heard);
    await expect
      .poll(
        async () => {
          await one.write(async (session) => {
            await insertRows(session, "messages", [message(session.now % 2 ** 30)]);
            await session.announce("job", session.now);
          });
          return heard.mock.calls;
        },
        { timeout: 60_000 },
      )
      .toContainEqual(options.database ? ["job"] : []);
  });

  test("refuses a database from a newer release", async () => {
    const options = await fresh();
    const store = await testStore(options);
    await store.write((session) => insertRows(session, "migrations", [{ version: 999 }]));
    const before = await store.read((session) => session.run(versions, {}));
    await expect(testStore(options)).rejects.toMatchObject({ code: "newer_database" });
    expect(await store.read((session) => session.run(versions, {}))).toEqual(before);
  });

  test("finishes what was begun before it closed, and refuses the rest", async () => {
    const store = await testStore(await fresh());
    const begun = store.write((session) => insertRows(session, "messages", [message(1)]));
    await store.close();
    await begun;
    await expect(store.read(async () => {})).rejects.toMatchObject({ code: "closed" });
  });
});
