import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { checkUnchanged } from "../../issues/fields.js";
import { issueToken } from "../../people/tokens.js";
import {
  type Actor,
  changeUser,
  checkEnabled,
  checkManagesRole,
  createUser,
  lockUsers,
  managesRole,
  userById,
  usersOf,
  workspaceOf,
} from "../../people/users.js";
import type { UserRow } from "../../store/people-schema.js";
import { EXPECTED } from "../issues/schema.js";
import { pageFields, pageSchema, sliceOf } from "../paging.js";
import { lineSchema, route, timeSchema } from "../route.js";

const roleSchema = z.enum(["owner", "admin", "member"]);

const userSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    role: roleSchema,
    disabled: z.boolean(),
    createdAt: timeSchema,
    canManage: z.boolean().describe("Whether the caller may change this person's role and tokens."),
  })
  .meta({ id: "User" });

export type User = z.infer<typeof userSchema>;

function toUser(actor: Actor, { id, name, role, disabledAt, createdAt }: UserRow): User {
  return { id, name, role, disabled: disabledAt !== null, createdAt, canManage: managesRole(actor, role) };
}

const getMe = route({
  name: "getMe",
  method: "get",
  path: "/me",
  summary: "Get who the caller is",
  runs: true,
  reply: z
    .object({
      id: z.string(),
      name: z.string(),
      role: roleSchema,
      workspace: z.object({ id: z.string(), name: z.string(), createdAt: timeSchema }),
      run: z.object({ jobId: z.string(), runId: z.number() }).nullable().describe("Set for a run's token."),
    })
    .meta({ id: "Me" }),
  handle: ({ actor, read }) =>
    read(async (session) => {
      const { id, name } = await userById(session, actor.workspaceId, actor.userId);
      return { id, name, role: actor.role, workspace: await workspaceOf(session, actor), run: actor.run ?? null };
    }),
});

const listUsers = route({
  name: "listUsers",
  method: "get",
  path: "/users",
  summary: "List the workspace's people, oldest first",
  query: z.object(pageFields),
  reply: pageSchema(userSchema),
  async handle({ actor, query, read }) {
    const users = await read((session) => usersOf(session, actor.workspaceId));
    return sliceOf(
      users.map((user) => toUser(actor, user)),
      query,
    );
  },
});

const addUser = route({
  name: "createUser",
  method: "post",
  path: "/users",
  summary: "Add a person, and get their first token",
  body: closedObject({ name: lineSchema, role: roleSchema.default("member") }),
  reply: z.object({ id: z.string(), token: z.string().describe("Shown once.") }),
  status: 201,
  async handle({ actor, body: { name, role }, transact, write }) {
    const { workspaceId } = actor;
    checkManagesRole(actor, role);
    const { id } = await transact(({ session }) => createUser(session, workspaceId, name, role));
    // A receipt must hold no secret, so a repeated request gets the same person with one more token.
    const { secret } = await write(async (session) => {
      const user = await userById(session, workspaceId, id);
      checkManagesRole(actor, user.role);
      checkEnabled(user);
      return issueToken(session, { workspaceId, userId: id }, "api", "first token");
    });
    return { id, token: secret };
  },
});

const userFields = { name: lineSchema.optional(), role: roleSchema.optional() };

const editUser = route({
  name: "updateUser",
  method: "patch",
  path: "/users/{id}",
  summary: "Change a person's name or role, or disable them",
  body: closedObject({
    ...userFields,
    disabled: z.boolean().optional().describe("true ends their tokens and streams, and stops their autopilots."),
    expected: closedObject(userFields).optional().describe(EXPECTED),
  }),
  reply: userSchema,
  handle: ({ actor, params: { id }, body: { expected, ...change }, transact }) =>
    transact(async ({ session }) => {
      await lockUsers(session, actor.workspaceId);
      checkUnchanged("person", await userById(session, actor.workspaceId, id), expected);
      return toUser(actor, await changeUser(session, actor, id, change));
    }),
});

export const userRoutes = [getMe, listUsers, addUser, editUser];
