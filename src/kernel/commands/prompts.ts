import type { MemberRow, PromptRow } from "../../store/schema.js";
import { insertRows, statement, updateRow } from "../../store/statement.js";
import type { Prompt } from "../../types/transcript.js";
import type { JobTransaction } from "../transaction.js";

const ofMember = statement<{ jobId: string; id: number }, PromptRow>((db, p) =>
  db.selectFrom("prompts").selectAll().where("jobId", "=", p.jobId).where("id", "=", p.id),
);

/**
 * The instructions and tools that a member has been sent before, since any change to them costs its whole cache. Only a
 * tool that could not be called otherwise is taken from `current`: a new one, or one whose arguments have changed.
 */
export async function keepPrompt(tx: JobTransaction, { jobId, id }: MemberRow, current: Prompt): Promise<Prompt> {
  const [row] = await tx.session.run(ofMember, { jobId, id });
  if (!row) {
    await insertRows(tx.session, "prompts", [{ jobId, id, body: current }]);
    return current;
  }
  const sent = new Map(row.body.tools.map((tool) => [tool.name, tool]));
  const changed = current.tools.filter(
    ({ name, inputSchema }) => JSON.stringify(inputSchema) !== JSON.stringify(sent.get(name)?.inputSchema),
  );
  if (changed.length === 0) return row.body;

  for (const tool of changed) sent.set(tool.name, tool);
  row.body = { ...row.body, tools: [...sent.values()] };
  await updateRow(tx.session, "prompts", row, ["body"]);
  return row.body;
}
