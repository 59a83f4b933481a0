import { text } from "node:stream/consumers";
import type { Command } from "commander";
import type { Mention } from "../../server/wire.js";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import { head, listed } from "../../types/text.js";
import type { Cli } from "../cli.js";
import { command, jsonOption } from "../command.js";
import { type Api, type ReadFlags, withApi } from "../open.js";
import type { Line } from "../terminal/line.js";

type Views = typeof import("./views.js");

export function subcommand(parent: Command, name: string, description: string, examples: string[]): Command {
  return command(parent, name, description, examples).addOption(jsonOption());
}

/** Asks the API, and prints its reply as JSON or through a view. */
export async function ask<Reply>(
  cli: Cli,
  flags: ReadFlags,
  request: (api: Api) => Promise<Reply>,
  show: (reply: Reply, views: Views) => Line[],
): Promise<void> {
  // With no server a command acts as the workspace's owner, which an agent that means well must not do by accident.
  if (!flags.server && cli.env.MUSTER_JOB) {
    throw new Refusal(
      "no_token",
      "In a job, this needs MUSTER_SERVER and the run's MUSTER_TOKEN. Use the issue tools.",
    );
  }
  const reply = await withApi(cli, flags, request);
  if (flags.json) cli.out.json(reply, { pretty: true });
  else cli.out.lines(show(reply, await import("./views.js")));
}

/** The text itself, or for `-`, standard input. */
export async function textOf(given: string | undefined): Promise<string | undefined> {
  return given === "-" ? (await text(process.stdin)).replaceAll("\r\n", "\n").trim() : given;
}

/** The one that is meant by a name, an id, or `type:name` where two share a name. */
export function pick<Item extends { id: string; name: string; type?: string; archived?: boolean }>(
  items: Item[],
  given: string,
  noun: string,
): Item {
  const key = nameKey(given.trim().replace(/^@/, ""));
  const matches = items.filter(({ id, name, type }) =>
    [id, name, `${type}:${name}`].some((each) => nameKey(each) === key),
  );
  const [found, second] = matches.some(({ archived }) => !archived)
    ? matches.filter(({ archived }) => !archived)
    : matches;
  if (found && !second) return found;
  if (found) {
    const ids = matches.map(({ id, type = noun }) => `${id} (${type})`);
    throw new Refusal("ambiguous_name", `More than one is called "${found.name}". Give an id: ${listed(ids, 5)}.`);
  }
  const known = items.length > 0 ? `There are: ${listed(items.map(({ name }) => name))}.` : "There are none yet.";
  throw new Refusal("not_found", `There is no ${noun} called "${head(given, 60)}". ${known}`);
}

export async function partyNamed<Type extends Mention["type"]>(
  api: Api,
  given: string,
  types: Type[],
): Promise<Mention & { type: Type }> {
  const all = await api.list("GET /mentions", {});
  return pick(
    all.filter((each): each is Mention & { type: Type } => types.includes(each.type as Type)),
    given,
    types.join(" or "),
  );
}

/** The id of an agent, a squad or an autopilot, by its name or id. */
export async function idOf(api: Api, noun: "agent" | "squad" | "autopilot", given: string): Promise<string> {
  const all = await api.list(`GET /${noun}s`, { query: { archived: true } });
  return pick(all, given, noun).id;
}
