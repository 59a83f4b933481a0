import { resolveHome } from "../../config/files.js";
import { loadProject, trustProject } from "../../config/project.js";
import { findAgents } from "../../runners/acp/presets.js";
import type { Environment } from "../../types/json.js";
import { Refusal } from "../../types/refusal.js";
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

/** Adds the ways to go on without a model. It only names agents: none starts until a person says so. */
export function offerAgents(noModel: Refusal, env: Environment): Refusal {
  const found = findAgents(env).filter((agent) => agent.found);
  const offer =
    found.length > 0
      ? [
          "Or use an agent that is installed here, under your own login, by adding one of:",
          ...found.map(({ runner, title }) => `  --runner ${runner.padEnd(8)}  # ${title}`),
        ]
      : ["No outside agent was found either; muster doctor says how to add one."];
  return new Refusal(noModel.code, [noModel.message, ...offer, "To try Muster with no key: muster demo"].join("\n"));
}
