import type { Command } from "commander";
import type { Autopilot, Body } from "../../server/wire.js";
import type { Cli } from "../cli.js";
import { bareCommand } from "../command.js";
import type { Api, ReadFlags } from "../open.js";
import { parseCount } from "../values.js";
import { ask, idOf, partyNamed, subcommand, textOf } from "./ask.js";

interface RuleFlags extends ReadFlags {
  name?: string;
  assign?: string;
  title?: string;
  body?: string;
  cron?: string;
  timeZone?: string;
  label?: string;
}

const WHICH = "an autopilot's name or id";
const ASSIGN = "the agent or squad that gets each issue";

const HEADERS = [
  "Each request needs two headers, which GitHub sends by itself:",
  "  X-Hub-Signature-256: sha256=HEX, the HMAC-SHA256 of the body under the secret",
  "  X-Muster-Delivery: an id that is new for each event",
];

function withFields(command: Command): Command {
  return command
    .option("--title <title>", "each issue's title (default: the autopilot's name)")
    .option("--body <text>", "each issue's body, or - for standard input")
    .option("--cron <schedule>", 'five cron fields, in quotes; "" for none')
    .option("--time-zone <name>", "the schedule's (default: UTC)")
    .option("--label <label>", 'take in the forge\'s issues that get this label; "" for none');
}

async function fieldsOf(
  api: Api,
  { name, assign, title, body, cron, timeZone, label }: RuleFlags,
): Promise<Body<"PATCH /autopilots/{id}">> {
  const party = assign === undefined ? undefined : await partyNamed(api, assign, ["agent", "squad"]);
  const assignee = party && { type: party.type, id: party.id };
  return {
    name,
    assignee,
    title,
    body: await textOf(body),
    cron: cron === "" ? null : cron,
    timeZone,
    label: label === "" ? null : label,
  };
}

export function addAutopilot(program: Command, cli: Cli): void {
  const autopilot = bareCommand(
    program,
    "autopilot",
    "Create issues on a schedule, from a webhook or a label, or by hand",
    ['create Triage --assign Core --cron "0 9 * * 1-5"', "runs Triage"],
  );
  const on = (name: string, description: string, examples: string[]): Command =>
    subcommand(autopilot, name, description, examples).argument("<autopilot>", WHICH);
  const show = (flags: ReadFlags, request: (api: Api) => Promise<Autopilot>): Promise<void> =>
    ask(cli, flags, request, (rule, views) => views.autopilotTable([rule]));
  const change = (name: string, flags: RuleFlags, more = {}): Promise<void> =>
    show(flags, async (api) =>
      api.call("PATCH /autopilots/{id}", {
        id: await idOf(api, "autopilot", name),
        body: { ...(await fieldsOf(api, flags)), ...more },
      }),
    );

  withFields(subcommand(autopilot, "create", "Create an autopilot", ['"Triage" --assign Core --cron "0 9 * * 1-5"']))
    .argument("<name>", "what to call it")
    .requiredOption("--assign <name>", ASSIGN)
    .action((name: string, flags: RuleFlags) =>
      show(flags, async (api) => {
        const { assignee, ...fields } = await fieldsOf(api, flags);
        const body = {
          ...fields,
          name,
          assignee: assignee as NonNullable<typeof assignee>,
          project: await api.project(),
        };
        return api.call("POST /autopilots", { body });
      }),
    );

  subcommand(autopilot, "list", "List the autopilots", ["", "--project api"]).action((flags: ReadFlags) =>
    ask(
      cli,
      flags,
      (api) => api.list("GET /autopilots", { query: { project: flags.project } }),
      (all, views) => views.autopilotTable(all),
    ),
  );

  withFields(on("edit", "Change an autopilot", ["Triage --time-zone Europe/Berlin"]))
    .option("--name <name>", "a new name")
    .option("--assign <name>", ASSIGN)
    .action((name: string, flags: RuleFlags) => change(name, flags));
  on("enable", "Turn it on", ["Triage"]).action((name: string, flags: ReadFlags) =>
    change(name, flags, { enabled: true }),
  );
  on("disable", "Turn it off, so that nothing fires it", ["Triage"]).action((name: string, flags: ReadFlags) =>
    change(name, flags, { enabled: false }),
  );

  on("take-over", "Become its owner, so that it runs on your authority", ["Triage"]).action(
    (name: string, flags: ReadFlags) =>
      show(flags, async (api) =>
        api.call("POST /autopilots/{id}/take-over", { id: await idOf(api, "autopilot", name) }),
      ),
  );
  on("delete", "Delete it, and keep the issues that it created", ["Triage"]).action((name: string, flags: ReadFlags) =>
    ask(
      cli,
      flags,
      async (api) => api.call("DELETE /autopilots/{id}", { id: await idOf(api, "autopilot", name) }),
      () => ["Deleted. The issues that it created stay."],
    ),
  );

  on("run", "Fire it now, on your authority", ["Triage"]).action((name: string, flags: ReadFlags) =>
    ask(
      cli,
      flags,
      async (api) => api.call("POST /autopilots/{id}/runs", { id: await idOf(api, "autopilot", name) }),
      (run, views) => [...views.runTable([run]), ...views.served(!flags.server && run.outcome === "fired")],
    ),
  );

  on("runs", "List when it fired, was skipped or was blocked, newest first", ["Triage"])
    .option("--limit <n>", "at most this many", parseCount, 50)
    .action((name: string, flags: ReadFlags & { limit: number }) =>
      ask(
        cli,
        flags,
        async (api) => api.list("GET /autopilots/{id}/runs", { id: await idOf(api, "autopilot", name) }, flags.limit),
        (runs, views) => views.runTable(runs),
      ),
    );

  on("webhook", "Give it a webhook with a new secret, or take that away", ["Triage", "Triage --remove"])
    .option("--remove", "turn the webhook off")
    .action((name: string, flags: ReadFlags & { remove?: boolean }) =>
      ask(
        cli,
        flags,
        async (api) =>
          api.call(`${flags.remove ? "DELETE" : "PUT"} /autopilots/{id}/webhook`, {
            id: await idOf(api, "autopilot", name),
          }),
        (webhook, views) => [...views.webhookLines(webhook), ...(flags.remove ? [] : HEADERS)],
      ),
    );
}
