import { basename, extname } from "node:path";
import { z } from "zod";
import type { McpServer, Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { type Document, validate } from "./document.js";
import { parseFrontMatter } from "./front-matter.js";
import { mcpServerSchema, variablesSchema, wordSchema } from "./mcp-servers.js";
import { nearest } from "./near-miss.js";
import { splitNames, toolCeiling } from "./profile-tools.js";
import { ruleSchema, rulesSchema, sandboxSchema } from "./settings-schema.js";

/** A profile as its file has it, before its model is looked up and trust is asked for. */
export interface ProfileFile {
  profile: Profile;
  locate: Document["locate"];
  notices: string[];
}

const names = z.preprocess((value) => (typeof value === "string" ? splitNames(value) : value), z.array(ruleSchema));

/** Claude Code lists servers, each a name or a map with one definition; a plain map works too. */
const servers = z.preprocess(
  (value) => {
    const list = typeof value === "string" ? splitNames(value) : value;
    if (!Array.isArray(list)) return list;
    return Object.assign({}, ...list.map((item) => (typeof item === "string" ? { [item]: null } : item)));
  },
  z.record(z.string(), mcpServerSchema.nullable()),
);

const claudeFields = {
  name: wordSchema,
  description: wordSchema,
  tools: names,
  disallowedTools: names,
  model: z.string(),
  effort: wordSchema,
  permissionMode: z.string(),
  maxTurns: z.int().positive(),
  skills: names,
  mcpServers: servers,
  background: z.boolean(),
  isolation: z.enum(["shared", "worktree"]),
  hooks: z.unknown(),
  memory: z.unknown(),
  color: z.unknown(),
};

const musterSchema = z
  .object({
    ...claudeFields,
    readOnly: z.boolean(),
    permissions: rulesSchema,
    sandbox: sandboxSchema,
    maxSteps: z.int().positive(),
    runner: z.enum(["model", "claude", "codex", "opencode", "gemini", "acp", "command"]),
    command: z.array(wordSchema).min(1, "expected [program, …arguments]."),
    env: variablesSchema,
  })
  .partial();
const claudeSchema = z.object(claudeFields).partial();
const KEYS = Object.keys(musterSchema.shape);

type Fields = z.infer<typeof musterSchema>;

/** Reads one of Muster's own profiles, or a Claude Code agent. */
export function readMarkdownProfile(text: string, path: string, own: boolean): ProfileFile {
  const { head, body } = parseFrontMatter(text, path, KEYS);
  const fields: Fields = validate(head, own ? musterSchema : claudeSchema, "bad_profile");
  const notices = own ? checkOwnFields(head, fields) : [];

  if (fields.hooks) notices.push(`${head.locate(["hooks"])}: an agent's hooks do not run. Set hooks in muster.yaml.`);
  for (const entry of fields.tools?.filter((each) => each.includes("(")) ?? []) {
    notices.push(`${head.locate(["tools"])}: ${entry} gives the whole tool. Narrow it with permission rules.`);
  }

  const { description = "", runner, command, env, model, effort, sandbox, skills, isolation, background } = fields;
  const profile: Profile = {
    name: fields.name?.trim() || basename(path, extname(path)),
    description: description.trim(),
    instructions: body,
    ...{ runner, command, env, model, effort, sandbox, skills, isolation, background },
    ...toolCeiling(fields.tools, fields.disallowedTools ?? [], fields.permissions),
    readOnly: fields.permissionMode === "plan" || fields.readOnly,
    mcpServers: enabledServers(fields.mcpServers),
    maxSteps: fields.maxSteps ?? fields.maxTurns,
  };
  return { profile, locate: head.locate, notices };
}

export function enabledServers(
  listed: Record<string, McpServer | null | undefined> | undefined,
): Profile["mcpServers"] {
  if (!listed) return undefined;
  return Object.fromEntries(
    Object.entries(listed).flatMap(([name, each]) => (each === undefined ? [] : [[name, each]])),
  );
}

/** Returns notices for foreign keys. A near miss is refused: ignoring `readonly: true` would let the agent write. */
function checkOwnFields(head: Document, { runner, command }: Fields): string[] {
  const refusal = (key: string, text: string): Refusal => new Refusal("bad_profile", `${head.locate([key])}: ${text}`);
  const unknown = Object.keys(head.value ?? {}).filter((key) => !KEYS.includes(key));
  for (const key of unknown) {
    const meant = nearest(key, KEYS);
    if (meant) throw refusal(key, `unknown key ${JSON.stringify(key)} (did you mean "${meant}"?).`);
  }
  if (!command && (runner === "acp" || runner === "command")) {
    throw refusal("runner", `runner: ${runner} needs a program. Add command: [program, …arguments].`);
  }
  if (command && (runner === undefined || runner === "model")) {
    throw refusal("command", "command needs a runner. Add runner: acp for an agent, or runner: command for a program.");
  }
  return unknown.map((key) => `${head.locate([key])}: the unknown key ${JSON.stringify(key)} is ignored.`);
}
