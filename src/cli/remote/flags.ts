import type { Command } from "commander";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";

const OPERATOR = "Whoever runs the server sets that.";

/** Flags that mean nothing to a server, and what to do without each. */
const HOST_FLAGS: Record<string, string> = {
  ...{ model: OPERATOR, trust: OPERATOR, backend: OPERATOR },
  runner: "Name a profile that has that runner, with --profile.",
  approve: "Answer each request with `muster approve` or `muster deny`.",
};

/** Lets a command, or each of its subcommands, work against a server. */
export function offerServer(command: Command, cli: Cli): void {
  for (const child of command.commands) offerServer(child, cli);
  if (command.commands.length > 0) return;

  command
    .option("--server <url>", "use this server, with the token in MUSTER_TOKEN (default: MUSTER_SERVER)")
    .option("--project <name>", "with --server: the project, if the server has several")
    .hook("preAction", () => {
      const flags = command.opts();
      // So that the commands which a view suggests reach the same server.
      if (flags.server) cli.program &&= `MUSTER_SERVER='${flags.server.replaceAll("'", "%27")}' ${cli.program}`;
      flags.server ??= cli.env.MUSTER_SERVER;
      const unfit = Object.keys(HOST_FLAGS).find((name) => flags[name] !== undefined);
      if (flags.server && unfit) {
        throw new Refusal("bad_usage", `--${unfit} does not go with a server. ${HOST_FLAGS[unfit]}`);
      }
    });
}
