import { Argument, type Command, Option } from "commander";
import type { User } from "../../server/wire.js";
import type { Cli } from "../cli.js";
import { bareCommand, jsonOption } from "../command.js";
import type { ReadFlags } from "../open.js";
import { withApi } from "../remote/api.js";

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
      const { table } = await import("../terminal/table.js");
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
