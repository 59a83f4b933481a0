import { Argument, type Command, Option } from "commander";
import type { Body, User } from "../../server/wire.js";
import type { Cli } from "../cli.js";
import { bareCommand, jsonOption } from "../command.js";
import { pick } from "../issues/ask.js";
import { type OpenFlags, type ReadFlags, withApi } from "../open.js";
import { type Client, connect } from "../remote/client.js";

const WHO = "the person's name or id";

async function userIdOf(api: Client, given: string | undefined): Promise<string | undefined> {
  return given === undefined ? undefined : pick(await api.list("GET /users", {}), given, "person").id;
}

export function addLogin(program: Command, cli: Cli): void {
  bareCommand(program, "login", "Print a link that signs one browser in to a server", [
    "",
    "--user NAME",
    "--server http://127.0.0.1:7420",
  ])
    .option("--user <id>", "sign in as this person, by name or id (default: you, or with no token the first owner)")
    .action(async ({ server, user }: OpenFlags & { user?: string }) => {
      if (server && cli.env.MUSTER_TOKEN) {
        const api = connect(cli, server);
        const { url } = await api.call("POST /login-links", { body: { userId: await userIdOf(api, user) } });
        return cli.out.line(url);
      }
      const { loginOnHost } = await import("../../server/people/host-login.js");
      const { url, isServed } = await loginOnHost({
        env: cli.env,
        server,
        choose: user === undefined ? undefined : (users) => pick(users, user, "person"),
      });
      cli.out.line(url);
      if (isServed) return;
      cli.err.line("No server is running on this store. Start one with `muster serve`, and the link will work.");
      cli.err.line("If one is running, run this as its user, with the same MUSTER_HOME and MUSTER_DATABASE_URL.");
    });
}

const ROLES = ["member", "admin", "owner"];

export function addUser(program: Command, cli: Cli): void {
  const user = bareCommand(program, "user", "List and add a workspace's people, change their roles, and disable them", [
    "create NAME --role admin",
    "list",
  ]);

  bareCommand(user, "list", "List the people", [""])
    .addOption(jsonOption())
    .action(async (flags: ReadFlags) => {
      const users = await withApi(cli, flags, (api) => api.list("GET /users", {}));
      if (flags.json) return cli.out.json(users, { pretty: true });
      const { table } = await import("../terminal/layout.js");
      const rows = users.map(({ id, role, name, disabled }) => [id, role, disabled ? `${name} (disabled)` : name]);
      cli.out.lines(table([["USER", "ROLE", "NAME"], ...rows]));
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

  const change = (who: string, flags: ReadFlags, body: Body<"PATCH /users/{id}">): Promise<User> =>
    withApi(cli, flags, async (api) => api.call("PATCH /users/{id}", { id: (await userIdOf(api, who)) ?? "", body }));

  bareCommand(user, "role", "Change a person's role", ["ID admin"])
    .argument("<id>", WHO)
    .addArgument(new Argument("<role>", "the new role").choices(ROLES))
    .action(async (id: string, role: User["role"], flags: ReadFlags) => {
      const { name } = await change(id, flags, { role });
      cli.out.line(`The role of ${name} is now ${role}.`);
    });

  bareCommand(user, "disable", "Shut a person out at once, and stop their autopilots", ["NAME"])
    .argument("<id>", WHO)
    .action(async (id: string, flags: ReadFlags) => {
      const { name } = await change(id, flags, { disabled: true });
      cli.out.line(`${name} is disabled, and their tokens are revoked. Any autopilots of theirs are stopped.`);
    });

  bareCommand(user, "enable", "Let a disabled person back in", ["NAME"])
    .argument("<id>", WHO)
    .action(async (id: string, flags: ReadFlags) => {
      const user = await change(id, flags, { disabled: false });
      cli.out.line(`${user.name} is enabled. To sign them in: muster login --user ${user.id}`);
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
      const made = await withApi(cli, flags, async (api) =>
        api.call("POST /tokens", { body: { name, userId: await userIdOf(api, flags.user) } }),
      );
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
