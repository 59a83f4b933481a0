import { Argument, type Command, Option } from "commander";
import { parseTurn } from "./values.js";

/** A subcommand with what nearly all of them share. Each example is what follows `muster NAME`. */
export function command(parent: Command, name: string, description: string, examples: string[]): Command {
  return bareCommand(parent, name, description, examples).option(
    "--dir <dir>",
    "the project (default: the current directory)",
  );
}

/** A subcommand that is not about one project. */
export function bareCommand(parent: Command, name: string, description: string, examples: string[]): Command {
  const child = parent.command(name);
  const path = pathOf(child);
  return child
    .description(description)
    .showHelpAfterError(`See ${path} --help.`)
    .addHelpText("after", `\nExamples:\n${examples.map((rest) => `  ${path} ${rest}`.trimEnd()).join("\n")}`);
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}

const WHICH_JOB = "a job's id, or the start of it (default: the project's newest)";

export function jobArgument(): Argument {
  return new Argument("[job]", WHICH_JOB);
}

export function jobOption(): Option {
  return new Option("--job <job>", WHICH_JOB);
}

export function turnOption(): Option {
  return new Option(
    "--turn <n>",
    "only this turn of a conversation, or last for the newest that has changes in place",
  ).argParser(parseTurn);
}

export function jsonOption(): Option {
  return new Option("--json", "print JSON");
}
