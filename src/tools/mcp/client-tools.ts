import { createHash } from "node:crypto";
import type { CallToolResult, Tool as RemoteTool } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { JsonObject } from "../../types/json.js";
import { messageOf, Refusal } from "../../types/refusal.js";
import type { Image } from "../../types/transcript.js";
import { imageOf } from "../image.js";
import { capOutput } from "../output.js";
import { defineTool, type Tool, type ToolOutput } from "../tool.js";
import type { Session } from "./client-session.js";

/** The longest tool name that every provider takes. */
const NAME_CHARS = 64;
const MOST_IMAGES = 8;

/** The tools of these servers, under names that are valid, distinct and the same at every wake. */
export function toolsOf(sessions: [server: string, Session][]): Tool[] {
  const all = sessions.flatMap(([server, session]) =>
    session.tools.map((remote) => ({
      server,
      session,
      remote,
      valid: `mcp__${server}__${remote.name}`.replace(/[^\w-]/g, "_"),
    })),
  );
  const tools = new Map<string, Tool>();
  for (const { server, session, remote, valid } of all) {
    // Within one server, the tool whose own name is valid keeps it.
    const renamed = /[^\w-]/.test(remote.name);
    const clashes = all.some(
      (other) => other.valid === valid && (other.server !== server || (renamed && other.remote !== remote)),
    );
    const mark = createHash("sha256").update(`${server}\n${remote.name}`).digest("hex").slice(0, 8);
    const name = clashes || valid.length > NAME_CHARS ? `${valid.slice(0, NAME_CHARS - 9)}_${mark}` : valid;
    tools.set(name, toolFor(name, remote, session));
  }
  return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function toolFor(name: string, remote: RemoteTool, session: Session): Tool {
  return defineTool({
    name,
    description: remote.description ?? remote.title ?? remote.name,
    origin: "foreign",
    // The server checks its own arguments.
    schema: z.record(z.string(), z.unknown()),
    // OpenAI refuses an object schema without `properties`.
    inputSchema: { properties: {}, ...remote.inputSchema } as JsonObject,
    effect: remote.annotations?.readOnlyHint === true ? "read" : "write",
    access: () => [{ kind: "tool", name, asks: true }],
    async run(args, { scope, signal }): Promise<ToolOutput> {
      const result = await session.call(remote.name, args, { signal, timeout: scope.commandSeconds * 1000 });
      const { images, text: whole } = outputOf(result);
      const text = await capOutput(whole, scope);
      if (result.isError) throw new Refusal("mcp_error", text);
      return images.length > 0 ? { text, images } : text;
    },
  });
}

function outputOf({ content = [], structuredContent, isError }: CallToolResult): { text: string; images: Image[] } {
  const images: Image[] = [];
  /** Takes an image that can be sent, and gives the line that stands for it in the text. */
  function take(data: string): string {
    if (isError) return "[image: not shown]";
    if (images.length === MOST_IMAGES) return `[image: not shown, as a result may hold ${MOST_IMAGES}]`;
    try {
      // The bytes say which type it is. Providers refuse one that a server has mislabelled.
      return `[image ${images.push(imageOf(Buffer.from(data, "base64"), "The image", true) as Image)}]`;
    } catch (error) {
      return `[${messageOf(error)}]`;
    }
  }
  const texts = content.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "image") return take(block.data);
    if (block.type === "resource_link") return `[link: ${block.uri}]`;
    if (block.type !== "resource") return `[${block.type}, ${block.mimeType}: not shown]`;
    const { resource } = block;
    if ("text" in resource) return resource.text;
    return resource.mimeType?.startsWith("image/")
      ? take(resource.blob)
      : `[binary resource ${resource.uri}: not shown]`;
  });
  // A server that gives both is meant to give the same twice.
  if (structuredContent !== undefined && !content.some((block) => block.type === "text")) {
    texts.push(JSON.stringify(structuredContent));
  }
  return { text: texts.join("\n") || "(no output)", images };
}
