import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { runAutopilot } from "../../issues/autopilot-runs.js";
import { managedAutopilot } from "../../issues/autopilots.js";
import { closeMerged } from "../../issues/pulls/merging.js";
import { add, find, get, type IssueTransaction, openIssueTransaction, save } from "../../issues/transaction.js";
import { projectNamed } from "../../people/projects.js";
import { isAdmin } from "../../people/users.js";
import { statement } from "../../store/statement.js";
import { Refusal } from "../../types/refusal.js";
import { API_PATH } from "../app.js";
import { type Call, doneSchema, lineSchema, type PublicCall, publicRoute, route } from "../route.js";
import { autopilotRunSchema, toAutopilotRun } from "./autopilot-routes.js";
import { withTransaction } from "./records.js";

const webhookSchema = z
  .object({
    url: z.string().describe("Where to POST."),
    path: z.string().describe("The same, on this server."),
    secret: z.string().describe("Shown once."),
  })
  .meta({ id: "Webhook" });

const mergeSchema = z.object({
  action: z.literal("closed"),
  pull_request: z.object({ merged: z.literal(true), head: z.object({ ref: lineSchema }) }),
});

function setRuleSecret(call: Call<"{id}">, secret: string | null): Promise<string> {
  return withTransaction(call, async (tx) => {
    await save(tx, "autopilots", await managedAutopilot(tx, call.actor, call.params.id), { secret });
    return `${API_PATH}/webhooks/autopilots/${call.params.id}`;
  });
}

function setProjectSecret(call: Call<"{id}">, secret: string | null): Promise<string> {
  return withTransaction(call, async (tx) => {
    const { id } = await projectNamed(tx.session, tx.workspaceId, call.params.id);
    if (!isAdmin(call.actor))
      throw new Refusal("forbidden", "Only an admin or an owner may connect GitHub. Ask one of them.");
    const hook = await find(tx, "githubHooks", id);
    await (hook ? save(tx, "githubHooks", hook, { secret }) : add(tx, "githubHooks", { id, secret }));
    return `${API_PATH}/webhooks/github/${id}`;
  });
}

/** A secret is set by PUT, whose reply is never kept for a repeat, and nothing reads it back. */
function secretRoutes(
  noun: string,
  path: "/autopilots/{id}/webhook" | "/projects/{id}/github-webhook",
  set: typeof setRuleSecret,
) {
  return [
    route({
      path,
      name: `set${noun}Webhook`,
      method: "put",
      summary: "Turn the webhook on, with a new secret",
      reply: webhookSchema,
      async handle(call) {
        const secret = randomBytes(32).toString("hex");
        const path = await set(call, secret);
        return { url: (await call.address()) + path, path, secret };
      },
    }),
    route({
      path,
      name: `remove${noun}Webhook`,
      method: "delete",
      summary: "Turn the webhook off",
      reply: doneSchema,
      handle: (call) => set(call, null).then(() => ({})),
    }),
  ];
}

function payloadOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Refusal("bad_request", "The body is not JSON. Set the webhook's content type to application/json.");
  }
}

export const webhookRoutes = [
  ...secretRoutes("Autopilot", "/autopilots/{id}/webhook", setRuleSecret),
  ...secretRoutes("Github", "/projects/{id}/github-webhook", setProjectSecret),
  publicRoute({
    name: "receiveAutopilotWebhook",
    method: "post",
    path: "/webhooks/autopilots/{id}",
    summary: "Fire an autopilot, once for each X-Muster-Delivery, with X-Hub-Signature-256",
    reply: autopilotRunSchema,
    handle: (call) =>
      receive(call, "autopilots", async (tx, { id, delivery, text }) => {
        const isPing = call.http.req.header("x-github-event") === "ping";
        const trigger = { source: "webhook", key: delivery, payload: text, isPing } as const;
        return toAutopilotRun(await runAutopilot(tx, await get(tx, "autopilots", id), trigger));
      }),
  }),
  publicRoute({
    name: "receiveGithubWebhook",
    method: "post",
    path: "/webhooks/github/{id}",
    summary: "Mark an issue done when GitHub says that its branch was merged",
    reply: z.object({ issueIds: z.array(z.string()).describe("Those that it marked done.") }),
    handle: (call) =>
      receive(call, "githubHooks", async (tx, { id, delivery, text }) => {
        const branch = mergeSchema.safeParse(payloadOf(text)).data?.pull_request.head.ref;
        const merged = branch === undefined ? [] : await closeMerged(tx, id, branch, delivery);
        return { issueIds: merged.map((issue) => issue.id) };
      }),
  }),
];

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
async function receive<T>(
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
