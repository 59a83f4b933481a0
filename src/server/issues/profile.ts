import { projectsOf } from "../../people/projects.js";
import type { Call } from "../route.js";

/** Refuses a profile that none of the workspace's projects has, since no job of its agent could start. */
export async function checkProfile(
  { host, actor, read }: Pick<Call, "host" | "actor" | "read">,
  name: string | null | undefined,
): Promise<void> {
  if (!name) return;
  const { profileNamed } = await import("../../protocols/delegate.js");
  const { projectOf } = await import("../../runtime/project.js");
  const dirs = (await read((session) => projectsOf(session, actor.workspaceId))).map(({ dir }) => dir);
  const looks = [...new Set([...dirs, host.dir])].map(async (dir) =>
    profileNamed(await projectOf(host, dir, null), name, ["profile"]),
  );
  await Promise.any(looks).catch((all: AggregateError) => Promise.reject(all.errors[0]));
}
