import type { ContentBlock } from "@agentclientprotocol/sdk";
import { head } from "../../types/text.js";
import type { Entry, Image, ToolCall, ToolResult } from "../../types/transcript.js";
import { SERVER } from "./setup.js";

const DIGEST_CHARS = 40_000;
const ENTRY_CHARS = 2000;

export const TOOLS_NOTE = `The tools that these instructions name come from the MCP server "${SERVER}", perhaps with a prefix. Use your own tools for files and commands. Ending your turn delivers nothing.`;
export const END_TURN = "End your turn now, with no further tool call.";
export const STILL_RUNNING = `This call is still running. Do not repeat it: its result will come as your next message. ${END_TURN}`;
export const CUT_SHORT =
  "The host cut your last turn short. A call that was under way may show as rejected or failed, but its outcome is unknown: look at what it did, and make it again if you still need it.";
export const GO_ON = "Go on with your work.";
export const MAIL_IMAGES = "These images came with that message.";
const NO_IMAGE = "[An image is left out here, as you cannot take images. Do not guess what it shows.]";

/** A prompt, with a note in the place of each image if the agent takes none. */
export function blocksOf(text: string, images: readonly Image[], takesImages: boolean): ContentBlock[] {
  if (!takesImages) return [{ type: "text", text: text + `\n${NO_IMAGE}`.repeat(images.length) }];
  const shown = images.map(({ mediaType, data }): ContentBlock => ({ type: "image", mimeType: mediaType, data }));
  return [{ type: "text", text }, ...shown];
}

export function imagesOf(entries: readonly Entry[]): Image[] {
  return entries.flatMap(({ loaded = [] }) => loaded);
}

export function refusalNote(call: ToolCall, reason: string): string {
  return `Your request (${call.name} ${head(JSON.stringify(call.args), 300)}) was refused: ${reason}`;
}

export function resultNote(tool: string, { text, isError }: ToolResult): string {
  return `Your call of ${tool} ${isError ? "failed" : "returned"}: ${text}`;
}

/** What an agent that still has its session has missed. */
export function newsOf(entries: readonly Entry[]): string[] {
  return entries.flatMap((entry) => {
    if (entry.type === "step.result") return resultNote(entry.tool, entry);
    return entry.type === "step.input" ? entry.text : [];
  });
}

/** Stands in for a session that is gone: the latest entries that fit, and then the assignment in full. */
export function digestOf(earlier: readonly Entry[], situation: string): string {
  const lines = earlier.flatMap(linesOf);
  let [from, room] = [lines.length, DIGEST_CHARS];
  for (; from > 0 && room > 0; from -= 1) room -= lines[from - 1]?.length ?? 0;
  return [
    "You have worked on this before, in a session that is gone. Look at the files before you redo anything. This is its record:",
    "<record>",
    ...(from > 0 ? [`(${from} earlier entries are left out.)`] : []),
    ...lines.slice(from),
    "</record>",
    "",
    situation,
  ].join("\n");
}

function linesOf(entry: Entry): string[] {
  switch (entry.type) {
    case "step.input":
    case "step.summary":
      return [`You were told: ${head(entry.text, 5 * ENTRY_CHARS)}`];
    case "step.result":
      return [clip(resultNote(entry.tool, entry))];
    case "step.activity":
      return [clip(`You ${entry.isError ? "tried" : "did"}: ${entry.title}\n${head(entry.output, 300)}`.trim())];
    case "step.reply":
      return entry.parts.flatMap((part) => {
        if (part.type === "call") return clip(`You called ${part.name} ${JSON.stringify(part.args)}`);
        return part.type === "text" ? clip(`You said: ${part.text}`) : [];
      });
  }
}

function clip(text: string): string {
  return head(text, ENTRY_CHARS);
}
