import type { Argument, Command, Option } from "commander";
import { expect, test } from "vitest";
import { type Cli, EXIT } from "../../src/cli/cli.js";
import { buildProgram } from "../../src/cli/program.js";

function termsOf({ argChoices, defaultValue }: Argument | Option) {
  const choices = argChoices ? ` (${argChoices.join("|")})` : "";
  return choices + (defaultValue === undefined ? "" : ` = ${JSON.stringify(defaultValue)}`);
}

function usageOf(argument: Argument) {
  const name = argument.name() + (argument.variadic ? "..." : "");
  return (argument.required ? `<${name}>` : `[${name}]`) + termsOf(argument);
}

function outline(command: Command, parents: string[] = []): string[] {
  const path = [...parents, [command.name(), ...command.aliases()].join("|")];
  const flags = command.options.map((flag) => `  ${flag.flags}${termsOf(flag)}${flag.mandatory ? ", required" : ""}`);
  const own = [[...path, ...command.registeredArguments.map(usageOf)].join(" "), ...flags.sort()].join("\n");
  return [own, ...command.commands.flatMap((child) => outline(child, path)).sort()];
}

test("the commands, their arguments and flags, and the exit codes", async () => {
  const commands = outline(buildProgram({ env: {}, program: "muster" } as Cli));
  const exits = Object.values(EXIT).join(" ");
  await expect(`${commands.join("\n")}\n\nexit codes: ${exits}\n`).toMatchFileSnapshot("__snapshots__/commands.txt");
});
