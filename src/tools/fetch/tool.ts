import { z } from "zod";
import { Refusal } from "../../types/refusal.js";
import { head } from "../../types/text.js";
import { webUrl } from "../gate/hosts.js";
import { fitting, withNotes } from "../output.js";
import { defineTool, type Tool } from "../tool.js";
import type { DownloadOptions } from "./download.js";
import { FETCH_TEXT } from "./text.js";

/** A very long line, as of minified JSON, counts as several, so that `offset` reaches all of it. */
const LINE = /[^\n]{1,10000}\n?|\n/gu;

const schema = z.object({ url: z.string().min(1), offset: z.int().min(0).optional() });

export function fetchTool(options: DownloadOptions = {}): Tool {
  return defineTool({
    name: "fetch",
    description: FETCH_TEXT.tool,
    origin: "workspace",
    schema,
    effect: "read",
    access: ({ url }) => [{ kind: "fetch", url }],
    async run({ url, offset }, { scope, signal }) {
      // Most jobs fetch nothing, and need not wait for these to load.
      const [{ download }, { contentOf }] = await Promise.all([import("./download.js"), import("./content.js")]);
      const page = await download(webUrl(url), scope, signal, options);
      const content = await contentOf(page);
      const source = FETCH_TEXT.source(head(page.url.href, 500));
      if (typeof content !== "string") return { text: source, images: [content] };
      return `${source}\n${excerpt(scope.redact?.(content) ?? content, offset || 1)}`;
    },
  });
}

function excerpt(text: string, first: number): string {
  if (text.trim() === "") return withNotes("", FETCH_TEXT.noText);
  const lines = text.match(LINE) ?? [];
  if (first > lines.length) {
    throw new Refusal("bad_offset", `The page has ${lines.length} lines, so there is no line ${first}.`);
  }
  const last = first - 1 + fitting(lines.slice(first - 1));
  const notes = last < lines.length ? [FETCH_TEXT.more(first, last, lines.length)] : [];
  return withNotes(lines.slice(first - 1, last).join(""), ...notes);
}
