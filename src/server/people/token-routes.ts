import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { type Issued, issueToken, revokeToken, tokensOf } from "../../people/tokens.js";
import { type Actor, checkEnabled, checkManagesRole, managesRole, userById, usersOf } from "../../people/users.js";
import type { Session } from "../../store/store.js";
import { Refusal } from "../../types/refusal.js";
import { pageFields, pageSchema, sliceOf } from "../paging.js";
import { type Call, doneSchema, lineSchema, route, timeSchema } from "../route.js";

export const holderField = lineSchema.optional().describe("Whose it is. Default: the caller's.");

const tokenSchema = z
  .object({
    id: z.string(),
    userId: z.string(),
    name: z.string(),
    kind: z.enum(["api", "login", "browser", "run"]).describe("`login` is an unused link; `browser` is signed in."),
    createdAt: timeSchema,
    expiresAt: timeSchema.nullable(),
  })
  .meta({ id: "Token" });

async function checkActsFor(session: Session, actor: Actor, userId: string): Promise<void> {
  if (userId !== actor.userId) checkManagesRole(actor, (await userById(session, actor.workspaceId, userId)).role);
}

/** A receipt holds no secret, so a repeat of the request cannot be given it again. */
export async function issueOnce(
  { actor, transact }: Pick<Call, "actor" | "transact">,
  kind: "api" | "login",
  { name, userId = actor.userId }: { name: string; userId?: string },
): Promise<Issued> {
  let issued: Issued | undefined;
  const id = await transact(async ({ session }) => {
    await checkActsFor(session, actor, userId);
    checkEnabled(await userById(session, actor.workspaceId, userId));
    issued = await issueToken(session, { workspaceId: actor.workspaceId, userId }, kind, name);
    return issued.id;
  });
  if (issued?.id === id) return issued;
  throw new Refusal("already_created", `This request made token ${id}, which is shown once. Revoke it if it is lost.`);
}

const listTokens = route({
  name: "listTokens",
  method: "get",
  path: "/tokens",
  summary: "List the tokens that the caller may revoke, oldest first",
  query: z.object(pageFields),
  reply: pageSchema(tokenSchema),
  handle: ({ actor, query, read }) =>
    read(async (session) => {
      const users = await usersOf(session, actor.workspaceId);
      const holders = new Set([
        actor.userId,
        ...users.filter(({ role }) => managesRole(actor, role)).map(({ id }) => id),
      ]);
      const tokens = (await tokensOf(session, actor.workspaceId)).filter(({ userId }) => holders.has(userId));
      return sliceOf(
        tokens.map((token) => tokenSchema.parse(token)),
        query,
      );
    }),
});

const addToken = route({
  name: "createToken",
  method: "post",
  path: "/tokens",
  summary: "Make a token",
  body: closedObject({ name: lineSchema.describe("What it is for."), userId: holderField }),
  reply: z.object({ id: z.string(), token: z.string().describe("Shown once.") }),
  status: 201,
  async handle(call) {
    const { id, secret } = await issueOnce(call, "api", call.body);
    return { id, token: secret };
  },
});

const revoke = route({
  name: "revokeToken",
  method: "delete",
  path: "/tokens/{id}",
  summary: "Revoke a token",
  reply: doneSchema,
  handle: ({ actor, params, transact }) =>
    transact(async ({ session }) => {
      const token = (await tokensOf(session, actor.workspaceId)).find(({ id }) => id === params.id);
      if (!token) throw new Refusal("not_found", "There is no such token. `muster token list` shows them.");
      await checkActsFor(session, actor, token.userId);
      await revokeToken(session, token.id);
      return {};
    }),
});

export const tokenRoutes = [listTokens, addToken, revoke];
