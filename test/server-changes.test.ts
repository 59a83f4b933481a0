import { expect, test, vi } from "vitest";
import { Kernel } from "../src/kernel/kernel.js";
import { ensureWorkspace } from "../src/people/users.js";
import { Changes } from "../src/server/streams.js";
import { until } from "./support/cli.js";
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

  const read = vi.spyOn(store, "read");
  changes.note("another-workspace");
  const next = hints.next();
  await until(() => expect(read).toHaveResolved());
  leaving.abort();
  await expect(next).rejects.toThrow("aborted");
  changes.close();
});
