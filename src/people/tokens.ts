import { createHash, randomBytes, randomUUID } from "node:crypto";
import type { Role, TokenKind, TokenRow } from "../store/people-schema.js";
import { insertRows, statement } from "../store/statement.js";
import type { Session } from "../store/store.js";
import { Refusal } from "../types/refusal.js";
import { originOf } from "./job-access.js";
import type { Actor } from "./users.js";

const DAY_MS = 86_400_000;
/** `printed`: the owner's token that a server prints as it starts, which ends up in logs. */
export const LIFETIME_MS = { login: DAY_MS, browser: 30 * DAY_MS, printed: 7 * DAY_MS } as const;

const byHash = statement<{ hash: string }, TokenRow & { role: Role; leaseUntil: number | null }>((db, p) =>
  db
    .selectFrom("tokens")
    .innerJoin("users", (join) =>
      join.onRef("users.id", "=", "tokens.userId").onRef("users.workspaceId", "=", "tokens.workspaceId"),
    )
    .leftJoin("runs", (join) =>
      join.onRef("runs.jobId", "=", "tokens.jobId").onRef("runs.id", "=", "tokens.runId").on("runs.stop", "is", null),
    )
    .selectAll("tokens")
    .select(["role", "leaseUntil"])
    .where("hash", "=", p.hash)
    .where("disabledAt", "is", null),
);
const ofPeople = statement<{ workspaceId: string }, TokenRow>((db, p) =>
  db
    .selectFrom("tokens")
    .selectAll()
    .where("workspaceId", "=", p.workspaceId)
    .where("kind", "!=", "run")
    .orderBy("createdAt")
    .orderBy("id"),
);
const remove = statement<{ id: string }, { id: string }>((db, p) =>
  db.deleteFrom("tokens").where("id", "=", p.id).returning("id"),
);

/** A secret has 256 random bits, so a fast hash with no salt is enough. */
function hashOf(secret: string): string {
  return createHash("sha256").update(secret).digest("hex");
}

export interface Issued {
  id: string;
  /** Shown once. */
  secret: string;
}

export async function issueToken(
  session: Session,
  { workspaceId, userId, run }: Omit<Actor, "role">,
  kind: TokenKind,
  name: string,
  lifetimeMs: number | null = kind === "login" || kind === "browser" ? LIFETIME_MS[kind] : null,
): Promise<Issued> {
  const [id, secret] = [randomUUID(), `muster_${randomBytes(32).toString("base64url")}`];
  const { jobId = null, runId = null } = run ?? {};
  const createdAt = session.now;
  const expiresAt = lifetimeMs === null ? null : createdAt + lifetimeMs;
  const hash = hashOf(secret);
  await insertRows(session, "tokens", [
    { id, hash, workspaceId, userId, kind, name, jobId, runId, createdAt, expiresAt },
  ]);
  return { id, secret };
}

/** A token for a run of a server's job. It is good only while that run holds its lease. */
export async function issueRunToken(session: Session, jobId: string, runId: number): Promise<string> {
  const origin = await originOf(session, jobId);
  if (!origin) throw new Refusal("not_found", `Job ${jobId} was not started through a server.`);
  const holder = { workspaceId: origin.workspaceId, userId: origin.originatorId, run: { jobId, runId } };
  return (await issueToken(session, holder, "run", `${jobId}-${runId}`)).secret;
}

export interface Bearer {
  actor: Actor;
  tokenId: string;
}

/** Whom a secret stands for now, if it is of one of these kinds. */
export async function bearerOf(session: Session, secret: string, kinds: TokenKind[]): Promise<Bearer | undefined> {
  const [token] = await session.run(byHash, { hash: hashOf(secret) });
  if (!token || !kinds.includes(token.kind)) return undefined;
  const { id: tokenId, workspaceId, userId, role, jobId, runId } = token;
  const goodUntil = token.kind === "run" ? (token.leaseUntil ?? 0) : (token.expiresAt ?? Infinity);
  if (goodUntil <= session.now) return undefined;
  if (jobId === null || runId === null) return { tokenId, actor: { workspaceId, userId, role } };
  return { tokenId, actor: { workspaceId, userId, role: "member", run: { jobId, runId } } };
}

/** People's tokens that have not expired, oldest first. */
export async function tokensOf(session: Session, workspaceId: string): Promise<TokenRow[]> {
  const tokens = await session.run(ofPeople, { workspaceId });
  return tokens.filter(({ expiresAt }) => expiresAt === null || expiresAt > session.now);
}

/** Says whether it was this call that revoked it. */
export async function revokeToken(session: Session, id: string): Promise<boolean> {
  return (await session.run(remove, { id })).length > 0;
}
