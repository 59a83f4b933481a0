import { expect } from "vitest";
import { until } from "../cli.js";
import type { Script } from "../model.js";
import { type apiClient, serverProject } from "../server.js";
import type { TestForge } from "./driver.js";

/** A server whose project's `origin` is on the forge, with the agent `coder`. */
export async function forgeServer(forge: TestForge, script: Script, settings = {}) {
  const project = await serverProject(script, {
    git: true,
    files: { "a.txt": "one\n" },
    settings: { forges: forge.settings, checks: ["true"], ...settings },
    env: forge.env,
  });
  await forge.adopt(project.dir);
  const coder = { type: "agent", id: (await project.api.post("/agents", { name: "coder" })).id };
  return { ...project, coder };
}

/** Waits until a record is as `shape` says, and gives it. */
export const reaches = (api: ReturnType<typeof apiClient>, path: string, shape: object) =>
  until(async () => {
    const record = await api.get(path);
    expect(record).toMatchObject(shape);
    return record;
  });

export const WATCHING = { pullRequest: { state: "open" }, publishing: { state: "watching" } };
