import { expect, onTestFinished, test } from "vitest";
import { endGroup, identify, isAlive } from "../src/workspace/process.js";
import { cliProject, eventsIn, member, until } from "./support/cli.js";
import { bash, complete, never, type Script } from "./support/model.js";

async function detached(script: Script) {
  const project = await cliProject(script, { settings: { sandbox: "off" } });
  const { id, pid, log } = await project.json("run", ...project.plan({ members: [member("a")] }), "--detach");
  const background = identify(pid) ?? expect.unreachable();
  onTestFinished(() => endGroup(background));
  return { ...project, id, log, hasLeft: () => until(() => expect(isAlive(background)).toBe(false)) };
}

test("a background job stays through an approval, and is followed and messaged from other terminals", async () => {
  const { start, exits, model, read, log, hasLeft } = await detached({
    a: ({ index }) => [bash("echo approved"), never()][index] ?? complete("Done."),
  });
  const follower = start("logs", "--follow", "--json");
  await until(() => expect(follower.output.stdout).toContain("job.paused"));
  const asked = eventsIn(follower.output.stdout).find((event) => event.type === "approval.requested");
  await exits(0, "approve", asked?.id ?? "");
  await until(() => expect(model.of("a")[1]?.results).toContain("approved"));
  await exits(0, "send", "a", "wrap it up", "--interrupt");

  expect(eventsIn((await follower.ended).stdout).at(-1)).toMatchObject({ type: "job.finished", status: "completed" });
  expect(model.of("a")[2]?.news).toContain("wrap it up");
  await hasLeft();
  expect(eventsIn(read(log)).at(-1)?.type).toBe("job.finished");
});

test("stopping a background job ends its process", async () => {
  const { exits, status, model, hasLeft } = await detached({ a: never });
  await until(() => expect(model.requests).toHaveLength(1));
  await exits(0, "stop");
  await hasLeft();
  expect(await status()).toMatchObject({ status: "cancelled", runs: [{ finishReason: "cancelled" }] });
});

test("a bad plan is refused in the terminal that asked", async () => {
  const { exits, plan } = await cliProject();
  const { stderr } = await exits(2, "run", ...plan({ members: [member("a", { depends_on: ["b"] })] }), "--detach");
  expect(stderr).toMatch(/plan\.json:\d+.*depends on "b"/);
});
