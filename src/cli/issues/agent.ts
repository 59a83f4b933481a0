import { type Command, Option } from "commander";
import type { Agent, Body } from "../../server/wire.js";
import type { Cli } from "../cli.js";
import { bareCommand } from "../command.js";
import type { ReadFlags } from "../open.js";
import { ask, idOf, subcommand } from "./ask.js";

type AgentFlags = ReadFlags & Partial<Pick<Agent, "name" | "description" | "profile" | "visibility">>;

function withFields(command: Command): Command {
  return command
    .option("--profile <name>", "the profile that it runs with")
    .option("--description <text>", "what it is good at, for leaders to go by")
    .addOption(
      new Option("--visibility <who>", "private: only you and admins invoke it").choices(["workspace", "private"]),
    );
}

function fieldsOf({ name, description, profile, visibility }: AgentFlags): Body<"PATCH /agents/{id}"> {
  return { name, description, profile, visibility };
}

export function addAgent(program: Command, cli: Cli): void {
  const agent = bareCommand(program, "agent", "Create and manage the agents that issues are given to", [
    "create coder --profile worker",
    "list",
  ]);
  const change = (name: string, flags: ReadFlags, body: Body<"PATCH /agents/{id}">): Promise<void> =>
    ask(
      cli,
      flags,
      async (api) => api.call("PATCH /agents/{id}", { id: await idOf(api, "agent", name), body }),
      (changed, views) => views.agentTable([changed]),
    );

  withFields(subcommand(agent, "create", "Create an agent", ["coder --profile worker", "scratch --visibility private"]))
    .argument("<name>", "what to call it")
    .action((name: string, flags: AgentFlags) =>
      ask(
        cli,
        flags,
        (api) => api.call("POST /agents", { body: { ...fieldsOf(flags), name } }),
        (created) => [`Created the agent ${created.name}.`],
      ),
    );

  subcommand(agent, "list", "List the agents that you may invoke, and what each is doing", [""])
    .option("--all", "archived ones too")
    .action((flags: ReadFlags & { all?: boolean }) =>
      ask(
        cli,
        flags,
        (api) => api.list("GET /agents", { query: { archived: flags.all } }),
        (all, views) => views.agentTable(all),
      ),
    );

  withFields(subcommand(agent, "edit", "Change an agent", ['coder --description "Knows the API"']))
    .argument("<agent>", "its name or id")
    .option("--name <name>", "a new name")
    .action((name: string, flags: AgentFlags) => change(name, flags, fieldsOf(flags)));

  subcommand(agent, "archive", "Keep an agent from being woken", ["coder"])
    .argument("<agent>", "its name or id")
    .action((name: string, flags: ReadFlags) => change(name, flags, { archived: true }));

  subcommand(agent, "restore", "Bring an archived agent back", ["coder"])
    .argument("<agent>", "its name or id")
    .action((name: string, flags: ReadFlags) => change(name, flags, { archived: false }));
}
