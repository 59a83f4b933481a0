import { resolve } from "node:path";
import { Command, CommanderError, type Option } from "commander";
import type { Config } from "../../eval/job.js";
import { analyse } from "../../tools/gate/shell-parts.js";
import { isKnown } from "../../tools/gate/shell-words.js";
import { nameKey } from "../../types/name.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { planAt } from "../commands/run.js";
import { type StartFlags, startOptionsOf } from "../running/work.js";

const OWN = "Give it to `muster eval run` itself.";
const HERE = "An evaluation's jobs run in its own process.";
const NO_FORGE = "A case's copy has no remote, and its goal comes from the suite.";
const NOBODY = "Nobody is there to answer.";

/** The flags of `run` that make no sense for a case, alone or with one value, and why. */
const UNFIT: Record<string, string> = {
  ...{ "--dir": OWN, "--json": OWN },
  ...{ "--detach": HERE, "--server": HERE, "--project": HERE, "--backend": HERE },
  ...{ "--pr": NO_FORGE, "--watch": NO_FORGE, "--issue": NO_FORGE },
  ...{ "--approve ask": NOBODY, "--pick ask": NOBODY },
  "--read-only": "A job that changes nothing solves no case.",
};

/** Reads each `NAME=FLAGS` with `options`, which are those of `muster run`. */
export async function parseConfigs(
  cli: Cli,
  given: string[],
  options: readonly Option[],
  trust?: boolean,
): Promise<Config[]> {
  const configs: Config[] = [];
  for (const text of given) {
    const [, name, flags = ""] = /^\s*([\p{L}\p{N}][^=\p{Cc}]{0,59}?)\s*=(.*)$/su.exec(text) ?? [];
    if (name === undefined || name.includes(" --")) {
      const advice = 'Write NAME=FLAGS in quotes, such as --config "solo=--solo". With no flags, your settings apply.';
      throw new Refusal("bad_config", `${JSON.stringify(text)} is not a configuration. ${advice}`);
    }
    if (configs.some((other) => nameKey(other.name) === nameKey(name))) {
      throw new Refusal("bad_config", `Two configurations are named "${name}". Rename one.`);
    }
    try {
      const parsed = parseFlags(flags, options);
      const plan = parsed.plan === undefined ? undefined : (await planAt(resolve(parsed.plan), cli)).plan;
      const open = { model: parsed.model, approve: parsed.approve, trust: parsed.trust ?? trust };
      configs.push({ name, flags: flags.trim(), open, start: { plan, ...startOptionsOf(parsed) } });
    } catch (error) {
      if (!(error instanceof Refusal || error instanceof CommanderError)) throw error;
      throw new Refusal("bad_config", `The configuration "${name}": ${error.message.replace(/^error: /, "")}`);
    }
  }
  return configs;
}

function parseFlags(text: string, options: readonly Option[]): StartFlags & { plan?: string } {
  const command = new Command()
    .exitOverride()
    .helpOption(false)
    .configureOutput({ outputError() {} });
  for (const option of options) command.addOption(option);
  const [stray] = command.allowExcessArguments().parse(wordsOf(text), { from: "user" }).args;
  if (stray !== undefined) {
    const advice = "The goal comes from the suite, and a value with spaces needs quotes of its own.";
    throw new Refusal("bad_config", `${JSON.stringify(stray)} is not a flag. ${advice}`);
  }
  const flags = command.opts();
  for (const option of options.filter((each) => command.getOptionValueSource(each.attributeName()) === "cli")) {
    const unfit = [`${option.long}`, `${option.long} ${flags[option.attributeName()]}`].find((each) => UNFIT[each]);
    if (unfit) throw new Refusal("bad_config", `${unfit} does not go with an evaluation. ${UNFIT[unfit]}`);
  }
  if (flags.planFirst && flags.approve !== "all") {
    throw new Refusal("bad_config", "Nobody is there to approve the plan of --plan-first. Add --approve all.");
  }
  return flags;
}

/** Splits the text as a shell would, where that needs nothing to be run or looked up. */
function wordsOf(text: string): string[] {
  const { parts, openings, unsure } = analyse(`muster ${text.replace(/\r?\n/g, " ")}`);
  const words = parts[0]?.words.slice(1) ?? [];
  if (!unsure && parts.length === 1 && openings.length === 0 && words.every(isKnown)) return words;
  throw new Refusal("bad_config", "Its flags have an open quote, or a sign such as $, ; or > outside single quotes.");
}
