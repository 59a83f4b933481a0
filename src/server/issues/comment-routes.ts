import { z } from "zod";
import { closedObject } from "../../config/validation.js";
import { principalOf } from "../../issues/access.js";
import { editComment, postComment, previewComment } from "../../issues/comments/comments.js";
import { writeMention } from "../../issues/comments/mentions.js";
import { commentField, idField } from "../../issues/fields.js";
import { issueNamed } from "../../issues/queries.js";
import { squadsOf, visibleAgents } from "../../issues/squads.js";
import { usersOf } from "../../people/users.js";
import { pageFields, pageSchema, sliceOf } from "../paging.js";
import { route } from "../route.js";
import { mapPage, toTriggers, withTransaction, withView } from "./records.js";
import { EXPECTED, partySchema, postedSchema, triggersSchema } from "./schema.js";

const draftFields = { body: commentField, replyTo: idField.nullable().optional() };
const draftSchema = closedObject(draftFields);

const mentionSchema = partySchema
  .extend({ mention: z.string().describe("Markdown to put in a comment.") })
  .meta({ id: "Mention" });

const addComment = route({
  name: "createComment",
  method: "post",
  path: "/issues/{id}/comments",
  summary: "Comment on an issue, and wake whomever that calls on",
  runs: true,
  body: draftSchema,
  reply: postedSchema,
  status: 201,
  handle: (call) =>
    withTransaction(call, async (tx) => {
      const principal = await principalOf(tx, call.actor);
      const { id, entry } = await postComment(tx, await issueNamed(tx, call.params.id), principal, call.body);
      return { id, triggers: await toTriggers(tx, entry.triggers) };
    }),
});

const preview = route({
  name: "previewComment",
  method: "post",
  path: "/issues/{id}/comments/preview",
  summary: "Say whom a comment would wake, without posting it",
  runs: true,
  body: draftSchema,
  reply: z.object({ triggers: triggersSchema }),
  handle: (call) =>
    withView(call, async (view) => {
      const principal = await principalOf(view, call.actor);
      const triggers = await previewComment(view, await issueNamed(view, call.params.id), principal, call.body);
      return { triggers: await toTriggers(view, triggers) };
    }),
});

const changeComment = route({
  name: "updateComment",
  method: "patch",
  path: "/comments/{id}",
  summary: "Edit a comment, and wake those that it newly mentions",
  runs: true,
  body: closedObject({
    ...draftFields,
    expected: closedObject({ body: commentField.optional() }).optional().describe(EXPECTED),
  }),
  reply: postedSchema,
  handle: ({ params: { id }, body, ...call }) =>
    withTransaction(call, async (tx) => {
      const triggers = await editComment(tx, id, await principalOf(tx, call.actor), body);
      return { id, triggers: await toTriggers(tx, triggers) };
    }),
});

const listMentions = route({
  name: "listMentions",
  method: "get",
  path: "/mentions",
  summary: "List the agents, squads and people that the caller can mention or assign",
  runs: true,
  query: z.object(pageFields),
  reply: pageSchema(mentionSchema),
  handle: (call) =>
    withView(call, async (view) => {
      await principalOf(view, call.actor);
      const agents = (await visibleAgents(view, call.actor)).filter(({ archived }) => !archived);
      const squads = (await squadsOf(view)).filter(
        (each) => !each.archived && agents.some(({ id }) => id === each.leaderId),
      );
      const all = [
        ...agents.map((row) => ({ ...row, type: "agent" as const })),
        ...squads.map((row) => ({ ...row, type: "squad" as const })),
        ...(await usersOf(view.session, view.workspaceId))
          .filter(({ disabledAt }) => disabledAt === null)
          .map((row) => ({ ...row, type: "user" as const })),
      ];
      return mapPage(sliceOf(all, call.query), async ({ type, id, name }) => ({
        type,
        id,
        name,
        mention: writeMention({ type, id }, name),
      }));
    }),
});

export const commentRoutes = [addComment, preview, changeComment, listMentions];
