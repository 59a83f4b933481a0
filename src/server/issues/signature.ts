import { createHmac, timingSafeEqual } from "node:crypto";
import type { IssueTransaction } from "../../issues/transaction.js";
import { openIssueTransaction } from "../../issues/transaction.js";
import { statement } from "../../store/statement.js";
import { Refusal } from "../../types/refusal.js";
import type { PublicCall } from "../route.js";

interface Signed {
  id: string;
  delivery: string;
  text: string;
}

const hookIn = (table: "autopilots" | "githubHooks") =>
  statement<{ id: string }, { workspaceId: string; secret: string | null }>((db, p) =>
    db.selectFrom(table).select(["workspaceId", "secret"]).where("id", "=", p.id),
  );
const HOOKS = { autopilots: hookIn("autopilots"), githubHooks: hookIn("githubHooks") };

function isSignedWith(secret: string, body: Buffer, signature: string): boolean {
  const expected = Buffer.from(`sha256=${createHmac("sha256", secret).update(body).digest("hex")}`);
  const given = Buffer.from(signature.toLowerCase());
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Runs a webhook's command if its signature holds. A hook that does not exist looks like a wrong signature. */
export async function receive<T>(
  { host, http, params: { id }, read, transact }: PublicCall<"{id}">,
  table: keyof typeof HOOKS,
  work: (tx: IssueTransaction, signed: Signed) => Promise<T>,
): Promise<T> {
  const body = Buffer.from(await http.req.arrayBuffer());
  const [hook] = await read((session) => session.run(HOOKS[table], { id }));
  if (!hook?.secret || !isSignedWith(hook.secret, body, http.req.header("x-hub-signature-256") ?? "")) {
    const advice = "Send X-Hub-Signature-256: sha256=HEX, the HMAC-SHA256 of the body under the webhook's secret.";
    throw new Refusal("bad_signature", `The signature does not hold. ${advice}`);
  }
  const delivery = http.req.header("x-muster-delivery") ?? http.req.header("x-github-delivery") ?? "";
  if (!/^[!-~]{1,200}$/.test(delivery)) {
    throw new Refusal(
      "bad_request",
      "The delivery has no id. Send X-Muster-Delivery, with a new value for each event.",
    );
  }
  return transact(async (command) => {
    await command.session.announce(hook.workspaceId, null);
    const tx = await openIssueTransaction(command, hook.workspaceId, host.startJob);
    return work(tx, { id, delivery, text: body.toString() });
  });
}
