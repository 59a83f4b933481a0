import type { Command } from "commander";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { bareCommand } from "../command.js";
import type { OpenFlags } from "../open.js";
import { connect } from "../remote/server.js";

export function addLogin(program: Command, cli: Cli): void {
  bareCommand(program, "login", "Print a link that signs one browser in to a server", [
    "--server http://127.0.0.1:7420",
  ])
    .option("--user <id>", "sign in as this person (default: you)")
    .action(async ({ server, user: userId }: OpenFlags & { user?: string }) => {
      if (!server) throw new Refusal("bad_usage", "Say which server to sign in to: muster login --server URL.");
      const { url } = await connect(cli, server).call("POST /login-links", { body: { userId } });
      cli.out.line(url);
    });
}
