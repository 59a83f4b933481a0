import { Argument, type Command } from "commander";
import type { Body, Squad } from "../../server/wire.js";
import { DECISIONS } from "../../store/squad-schema.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { bareCommand } from "../command.js";
import type { Api, ReadFlags } from "../open.js";
import { append } from "../values.js";
import { ask, idOf, partyNamed, pick, subcommand, textOf } from "./ask.js";

interface SquadFlags extends ReadFlags {
  name?: string;
  leader?: string;
  description?: string;
  instructions?: string;
  avatar?: string;
  member?: string[];
}

const WHICH = "a squad's name or id";

function withFields(command: Command): Command {
  return command
    .option("--description <text>", "what it is for")
    .option("--instructions <text>", "what its leader is told, or - for standard input")
    .option("--avatar <text>", "an emoji or a few letters");
}

async function fieldsOf(
  api: Api,
  { name, leader, description, instructions, avatar }: SquadFlags,
): Promise<Body<"PATCH /squads/{id}">> {
  const leaderId = leader === undefined ? undefined : (await partyNamed(api, leader, ["agent"])).id;
  return { name, leaderId, description, instructions: await textOf(instructions), avatar };
}

async function memberOf(api: Api, given: string): Promise<Pick<Squad["leader"], "type" | "id"> & { role?: string }> {
  const [name = "", ...role] = given.split("=");
  const { type, id } = await partyNamed(api, name, ["agent", "user"]);
  return { type, id, role: role.length > 0 ? role.join("=") : undefined };
}

export function addSquad(program: Command, cli: Cli): void {
  const squad = bareCommand(program, "squad", "Create and manage standing teams, each with a leader", [
    'create Core --leader chief --member "coder=writes the code"',
    "show Core",
  ]);
  const show = (flags: ReadFlags, request: (api: Api) => Promise<Squad>): Promise<void> =>
    ask(cli, flags, request, (found, views) => views.squadLines(found));

  withFields(subcommand(squad, "create", "Create a squad", ['Core --leader chief --member "coder=writes the code"']))
    .argument("<name>", "what to call it")
    .requiredOption("--leader <agent>", "the agent that decides who does what")
    .option("--member <name=role>", "an agent or a person, and its role (repeatable)", append)
    .action((name: string, flags: SquadFlags) =>
      show(flags, async (api) => {
        const members = [];
        for (const each of flags.member ?? []) members.push(await memberOf(api, each));
        const { leaderId = "", ...fields } = await fieldsOf(api, flags);
        return api.call("POST /squads", { body: { ...fields, name, leaderId, members } });
      }),
    );

  subcommand(squad, "list", "List the squads", [""])
    .option("--all", "archived ones too")
    .action((flags: ReadFlags & { all?: boolean }) =>
      ask(
        cli,
        flags,
        (api) => api.list("GET /squads", { query: { archived: flags.all } }),
        (all, views) => views.squadTable(all),
      ),
    );

  subcommand(squad, "show", "Show a squad, and what each member is doing", ["Core"])
    .argument("<squad>", WHICH)
    .action((name: string, flags: ReadFlags) =>
      show(flags, async (api) => api.call("GET /squads/{id}", { id: await idOf(api, "squad", name) })),
    );

  withFields(subcommand(squad, "edit", "Change a squad", ["Core --leader deputy"]))
    .argument("<squad>", WHICH)
    .option("--name <name>", "a new name")
    .option("--leader <agent>", "a new leader")
    .action((name: string, flags: SquadFlags) =>
      show(flags, async (api) =>
        api.call("PATCH /squads/{id}", { id: await idOf(api, "squad", name), body: await fieldsOf(api, flags) }),
      ),
    );

  subcommand(squad, "add", "Add a member, or change its role", ['Core "tester=writes the tests"'])
    .argument("<squad>", WHICH)
    .argument("<name=role>", "an agent or a person, and its role")
    .action((name: string, member: string, flags: ReadFlags) =>
      show(flags, async (api) => {
        const { id: memberId, ...body } = await memberOf(api, member);
        return api.call("PUT /squads/{id}/members/{memberId}", { id: await idOf(api, "squad", name), memberId, body });
      }),
    );

  subcommand(squad, "remove", "Take a member out", ["Core tester"])
    .argument("<squad>", WHICH)
    .argument("<member>", "its name or id")
    .action((name: string, member: string, flags: ReadFlags) =>
      show(flags, async (api) => {
        const id = await idOf(api, "squad", name);
        const { members } = await api.call("GET /squads/{id}", { id });
        return api.call("DELETE /squads/{id}/members/{memberId}", { id, memberId: pick(members, member, "member").id });
      }),
    );

  subcommand(squad, "archive", "Archive a squad for good; its issues and autopilots go to its leader", ["Core"])
    .argument("<squad>", WHICH)
    .action((name: string, flags: ReadFlags) =>
      show(flags, async (api) => api.call("POST /squads/{id}/archive", { id: await idOf(api, "squad", name) })),
    );

  subcommand(squad, "record", "As a leader, with its run's token: record a decision", ['action "Gave it to coder."'])
    .addArgument(new Argument("<outcome>", "what was decided").choices(DECISIONS))
    .argument("<reason>", "why")
    .action((outcome: (typeof DECISIONS)[number], reason: string, flags: ReadFlags) => {
      const record = async (api: Api): Promise<object> => {
        const { run } = await api.call("GET /me", {});
        if (!run) throw new Refusal("forbidden", "Only a leader records, with its run's token in MUSTER_TOKEN.");
        return api.call("POST /issue-jobs/{id}/decision", { id: run.jobId, body: { outcome, reason } });
      };
      return ask(cli, flags, record, () => ["Recorded. Your turn is over."]);
    });
}
