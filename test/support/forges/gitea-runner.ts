import { vi } from "vitest";
import type { startGitea } from "./gitea.js";

/** Takes the part of a runner of Gitea Actions. It runs nothing, and reports what it is told to. */
export async function startRunner(forge: Awaited<ReturnType<typeof startGitea>>) {
  let identity = {};
  const ask = async (verb: string, body: object) => {
    const reply = await fetch(`${forge.baseUrl}/api/actions/runner.v1.RunnerService/${verb}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...identity },
      body: JSON.stringify(body),
    });
    if (!reply.ok) throw new Error(`Gitea answered ${verb} with ${reply.status}: ${await reply.text()}`);
    return reply.json();
  };
  const { token } = await forge.call("author", "POST", "actions/runners/registration-token");
  const { runner } = await ask("Register", { name: "runner", token, labels: ["any"], version: "1" });
  identity = { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token };

  return {
    /** Waits for the next job that runs on `any`, ends it, and gives its name. */
    async finishJob(result: "SUCCESS" | "FAILURE" | "CANCELLED", lines: string[]) {
      const { id, context } = await vi.waitUntil(async () => (await ask("FetchTask", {})).task, 60_000);
      const time = new Date().toISOString();
      await ask("UpdateLog", { taskId: id, index: 0, rows: lines.map((content) => ({ time, content })), noMore: true });
      await ask("UpdateTask", { state: { id, result: `RESULT_${result}`, stoppedAt: time } });
      return context.job as string;
    },
  };
}
