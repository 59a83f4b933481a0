import { Argument, type Command, Option } from "commander";
import type { User } from "../../server/wire.js";
import { Refusal } from "../../types/refusal.js";
import type { Cli } from "../cli.js";
import { bareCommand, jsonOption } from "../command.js";
import { type OpenFlags, type ReadFlags, withApi } from "../open.js";
import { connect } from "../remote/client.js";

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

const ROLES = ["member", "admin", "owner"];

export function addUser(program: Command, cli: Cli): void {
  const user = bareCommand(program, "user", "List and add a workspace's people, and change their roles", [
    "create NAME --role admin",
    "list",
  ]);

  bareCommand(user, "list", "List the people", [""])
    .addOption(jsonOption())
    .action(async (flags: ReadFlags) => {
      const users = await withApi(cli, flags, (api) => api.list("GET /users", {}));
      if (flags.json) return cli.out.json(users, { pretty: true });
      const { table } = await import("../terminal/layout.js");
      cli.out.lines(table([["USER", "ROLE", "NAME"], ...users.map(({ id, role, name }) => [id, role, name])]));
    });

  bareCommand(user, "create", "Add a person, and print their first token", ["NAME", "NAME --role admin"])
    .argument("<name>", "what to call them")
    .addOption(new Option("--role <role>", "what they may do").choices(ROLES).default("member"))
    .addOption(jsonOption())
    .action(async (name: string, flags: ReadFlags & { role: User["role"] }) => {
      const body = { name, role: flags.role };
      const made = await withApi(cli, flags, (api) => api.call("POST /users", { body }));
      if (flags.json) cli.out.json(made, { pretty: true });
      else cli.out.lines([`Added ${name} as user ${made.id}. Their token is shown only now:`, made.token]);
    });

  bareCommand(user, "role", "Change a person's role", ["ID admin"])
    .argument("<id>", "the person, as muster user list shows them")
    .addArgument(new Argument("<role>", "the new role").choices(ROLES))
    .action(async (id: string, role: User["role"], flags: ReadFlags) => {
      const { name } = await withApi(cli, flags, (api) => api.call("PATCH /users/{id}", { id, body: { role } }));
      cli.out.line(`The role of ${name} is now ${role}.`);
    });
}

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
      const { table } = await import("../terminal/layout.js");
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
