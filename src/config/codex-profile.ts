import { basename, extname } from "node:path";
import { parse, TomlError } from "smol-toml";
import { z } from "zod";
import { type Place, Refusal } from "../types/refusal.js";
import { validate } from "./document.js";
import type { Findings } from "./findings.js";
import { usableFields } from "./front-matter.js";
import { enabledServers, type ProfileFile, unusedKey } from "./markdown-profile.js";
import { mcpServerSchema } from "./mcp-servers.js";

const codexSchema = z.object({
  name: z.string().optional(),
  description: z.string().optional(),
  developer_instructions: z.string(),
  model: z.string().optional(),
  model_reasoning_effort: z.string().optional(),
  sandbox_mode: z.enum(["read-only", "workspace-write", "danger-full-access"]).optional(),
  mcp_servers: z.record(z.string(), mcpServerSchema).optional(),
});

export function readCodexProfile(text: string, path: string, findings: Findings): ProfileFile {
  // The TOML parser keeps no positions, so this finds the line that sets the top-level key.
  const locate = ([key]: Place = []): string => {
    const line = text.split("\n").findIndex((each) => /^[\s["]*([\w-]+)"?\s*[=.\]]/.exec(each)?.[1] === String(key));
    return `${path}:${Math.max(line, 0) + 1}:1`;
  };
  const document = { value: parseToml(text, path), locate };
  const { developer_instructions } = validate(
    document,
    codexSchema.pick({ developer_instructions: true }),
    "bad_profile",
  );
  const { fields, unfit, unknown } = usableFields(document, codexSchema.partial(), findings);
  for (const key of unknown) findings.unused(unusedKey(key), path);
  if (fields.sandbox_mode === "danger-full-access") {
    findings.unused("An agent's sandbox_mode: danger-full-access changes nothing", path);
  }
  const profile = {
    name: fields.name?.trim() || basename(path, extname(path)),
    description: fields.description?.trim() ?? "",
    instructions: developer_instructions.trim(),
    model: fields.model,
    effort: fields.model_reasoning_effort,
    readOnly: fields.sandbox_mode === "read-only" || unfit.includes("sandbox_mode") || undefined,
    mcpServers: unfit.includes("mcp_servers") ? {} : enabledServers(fields.mcp_servers),
  };
  return { profile, locate };
}

function parseToml(text: string, path: string): unknown {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new Refusal("bad_syntax", `${path}:${error.line}:${error.column}: ${error.message.split("\n")[0]}.`);
  }
}
