import { resolveHome } from "../../config/files.js";
import { loadProject, trustProject } from "../../config/project.js";
import type { Cli } from "../cli.js";
import { type OpenFlags, projectDir } from "../open.js";
import { toned } from "../terminal/line.js";

/** Asks about the parts of a project's own files that nobody has answered for. A yes is kept until they change. */
export async function askForTrust(cli: Cli, flags: OpenFlags): Promise<"trusted" | "declined" | "interrupted"> {
  const place = { dir: projectDir(flags), home: resolveHome(cli.env), env: cli.env };
  const { untrusted } = await loadProject(place);
  if (!untrusted) return "trusted";

  cli.out.lines([
    toned("warn", `The files of ${place.dir} ask to run commands or loosen rules:`),
    ...untrusted.parts.map((part) => `  ${part}`),
  ]);
  const { confirm, isCancel } = await import("@clack/prompts");
  const answer = await confirm({ message: "Trust them? With no, the job runs without them.", initialValue: false });
  if (isCancel(answer)) return "interrupted";
  if (!answer) return "declined";
  await trustProject(place);
  return "trusted";
}
