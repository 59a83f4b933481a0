import { expect, test } from "vitest";
import { Kernel } from "../src/kernel/kernel.js";
import { ensureWorkspace } from "../src/people/users.js";
import { Changes } from "../src/server/streams.js";
import { storeOptions, testStore } from "./support/stores.js";

test("a reader hears nothing of another workspace, and one that fell behind is told to refetch all", async () => {
  const store = await testStore(storeOptions());
  const actor = await store.write(ensureWorkspace);
  const changes = new Changes(new Kernel(store, () => ""));
  const leaving = new AbortController();
  const hints = changes.hints(actor, leaving.signal);
  expect((await hints.next()).value).toEqual({ jobIds: null });

  for (let count = 0; count < 1000; count++) changes.note(`job-${count}`);
  expect((await hints.next()).value).toEqual({ jobIds: null });

  changes.note("another-workspace");
  setTimeout(() => leaving.abort(), 500);
  await expect(hints.next()).rejects.toThrow("aborted");
  changes.close();
});
