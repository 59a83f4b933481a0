import { z } from "zod";
import { closedObject } from "../../config/issues.js";
import { receive } from "../../kernel/commands/outbox.js";
import { readableJob } from "../../people/job-access.js";
import { Refusal } from "../../types/refusal.js";
import { doneSchema, lineSchema } from "../fields.js";
import { route } from "../route.js";

const receivePeerMessage = route({
  name: "receivePeerMessage",
  method: "post",
  path: "/jobs/{id}/peer-messages",
  summary: "Take a message from another instance, which the settings name as a peer",
  body: closedObject({
    from: closedObject({
      member: lineSchema.max(128),
      job: z.string().regex(/^\w{1,64}$/, "expected a job's id."),
    }).describe("Where a reply goes."),
    to: lineSchema,
    text: z.string(),
  }),
  reply: doneSchema,
  status: 201,
  handle: ({ host, actor, params, body: { from, to, text }, transact }) =>
    transact(async (command) => {
      // The token says which peer it is, so none can speak in another's name.
      const peer = Object.entries(host.settings.peers).find(([, { user }]) => user === actor.userId)?.[0];
      const { id } = await readableJob(command.session, actor, params.id);
      if (!peer) {
        throw new Refusal("forbidden", `This token is no peer's. Give a peer in config.yaml "user: ${actor.userId}".`);
      }
      await receive(await command.job(id), { peer, toMember: from.member, toJob: from.job }, to, text);
      return {};
    }),
});

export const bridgeRoutes = [receivePeerMessage];
