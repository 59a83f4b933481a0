import type { NotificationRow } from "../../store/notification-schema.js";
import type { JsonObject } from "../../types/json.js";
import { head } from "../../types/text.js";

const CHARS = { subject: 100, message: 400 };
/** Shows as nothing, and keeps a chat program from reading its neighbours as one mark. */
const BREAK = "\u200b";

/** One line that Slack, Mattermost and Discord show as it is: it mentions nobody, and no link in it has a label. */
function asText(text: string, length: number): string {
  const line = text
    .replace(/\p{Bidi_Control}/gu, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return head(line, length)
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll("@", `@${BREAK}`)
    .replaceAll("](", `]${BREAK}(`);
}

/** What is posted. `site` is the address under which people reach the server. */
export function payloadOf(row: NotificationRow, site: URL | string, redact: (text: string) => string): JsonObject {
  const { kind, subject, message, jobId = null, issueId = null } = row.body;
  const url = new URL(jobId ? `/jobs/${jobId}` : `/issues/${issueId}`, site).href;
  const text = [asText(redact(subject), CHARS.subject), asText(redact(message), CHARS.message), url].join("\n");
  // Slack would otherwise fetch any address that an agent wrote.
  return { text, url, id: row.id, kind, jobId, issueId, at: row.createdAt, unfurl_links: false, unfurl_media: false };
}
