import type { Command } from "commander";
import type { Cli } from "../cli.js";
import { bareCommand, jsonOption } from "../command.js";
import type { ReadFlags } from "../open.js";
import { withApi } from "../remote/api.js";

export function addToken(program: Command, cli: Cli): void {
  const token = bareCommand(program, "token", "Make, list and revoke tokens for the HTTP API", [
    "create laptop",
    "revoke ID",
  ]);

  bareCommand(token, "create", "Make a token, and print it once", ["laptop", "ci --user ID"])
    .argument("<name>", "what it is for")
    .option("--user <id>", "whose it is (default: yours)")
    .addOption(jsonOption())
    .action(async (name: string, flags: ReadFlags & { user?: string }) => {
      const body = { name, userId: flags.user };
      const made = await withApi(cli, flags, (api) => api.call("POST /tokens", { body }));
      if (flags.json) cli.out.json(made, { pretty: true });
      else cli.out.line(made.token);
    });

  bareCommand(token, "list", "List the tokens and signed-in browsers that you may revoke", [""])
    .addOption(jsonOption())
    .action(async (flags: ReadFlags) => {
      const tokens = await withApi(cli, flags, (api) => api.list("GET /tokens", {}));
      if (flags.json) return cli.out.json(tokens, { pretty: true });
      const { table } = await import("../terminal/table.js");
      const day = (at: number): string => new Date(at).toISOString().slice(0, 10);
      const rows = tokens.map(({ id, userId, kind, createdAt, expiresAt, name }) => {
        return [id, userId, kind, day(createdAt), expiresAt === null ? "never" : day(expiresAt), name];
      });
      cli.out.lines(table([["TOKEN", "USER", "KIND", "MADE", "EXPIRES", "NAME"], ...rows]));
    });

  bareCommand(token, "revoke", "Revoke a token", ["ID"])
    .argument("<id>", "the token, as muster token list shows it")
    .action(async (id: string, flags: ReadFlags) => {
      await withApi(cli, flags, (api) => api.call("DELETE /tokens/{id}", { id }));
      cli.out.line("Revoked.");
    });
}
