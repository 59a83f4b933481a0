import { basename, extname } from "node:path";
import { z } from "zod";
import type { McpServer, Profile } from "../types/profile.js";
import { Refusal } from "../types/refusal.js";
import { escalateSchema } from "./contenders.js";
import { type Document, validate } from "./document.js";
import type { Findings } from "./findings.js";
import { parseFrontMatter, parseLooseFrontMatter, usableFields } from "./front-matter.js";
import { mcpServerSchema, variablesSchema, wordSchema } from "./mcp-servers.js";
import { nearest } from "./near-miss.js";
import { bareName, isToolHere, READING_TOOLS, splitNames, toolCeiling, withFallback } from "./profile-tools.js";
import { ruleSchema, rulesSchema, sandboxSchema } from "./settings-schema.js";

/** A profile as its file has it, before its model is looked up and trust is asked for. */
export interface ProfileFile {
  profile: Profile;
  locate: Document["locate"];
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
    escalate: z.preprocess((value) => (typeof value === "string" ? splitNames(value) : value), escalateSchema),
  })
  .partial();
/** Its lists may name any editor's tools, such as `search/codebase`. */
const anyNames = z.preprocess(
  (value) => (typeof value === "string" ? splitNames(value.replace(/["'[\]](?![^(]*\))/g, " ")) : value),
  z.array(wordSchema),
);
const claudeSchema = z
  .object({ ...claudeFields, tools: anyNames, disallowedTools: anyNames, skills: anyNames })
  .partial();
/** Without one of these, an agent could do more than its author meant. */
const LIMITING_KEYS = ["tools", "disallowedTools", "permissionMode"];
const KEYS = Object.keys(musterSchema.shape);

type Fields = z.infer<typeof musterSchema>;

/** Reads one of Muster's own profiles, or a Claude Code agent. */
export function readMarkdownProfile(text: string, path: string, own: boolean, findings: Findings): ProfileFile {
  const { head, body } = (own ? parseFrontMatter : parseLooseFrontMatter)(text, path, KEYS);
  const fields = own ? ownFields(head, findings) : claudeFieldsOf(head, path, findings);

  if (fields.hooks)
    findings.notice(`${head.locate(["hooks"])}: an agent's hooks do not run. Set hooks in muster.yaml.`);
  for (const entry of fields.tools?.filter((each) => each.includes("(") && isToolHere(bareName(each))) ?? []) {
    findings.notice(`${head.locate(["tools"])}: ${entry} gives the whole tool. Narrow it with permission rules.`);
  }
  for (const name of fields.tools?.map(bareName).filter((each) => !isToolHere(each)) ?? []) {
    findings.unused(`Agents list the tool ${name}, which Muster does not have`, path);
  }
  for (const key of ["memory", "color"] as const) if (fields[key]) findings.unused(unusedKey(key), path);
  if (fields.permissionMode && !["plan", "default"].includes(fields.permissionMode)) {
    findings.unused(`An agent's permissionMode: ${fields.permissionMode} changes nothing`, path);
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
    escalate: fields.escalate,
  };
  return { profile, locate: head.locate };
}

export function unusedKey(key: string): string {
  return `An agent's key ${key} is not used`;
}

function claudeFieldsOf(head: Document, path: string, findings: Findings): Fields {
  const { fields, unfit, unknown } = usableFields(head, claudeSchema, findings);
  for (const key of unknown) findings.unused(unusedKey(key), path);
  const isDoubtful = unfit.some((key) => LIMITING_KEYS.includes(key));
  const tools = isDoubtful ? READING_TOOLS : fields.tools && withFallback(fields.tools);
  if (tools !== fields.tools) findings.unused("An agent with no usable list of tools gets those that only read", path);

  const disallowedTools = fields.disallowedTools?.flatMap((entry) => {
    if (ruleSchema.safeParse(entry).success) return entry;
    // A broken rule for a tool that exists takes the whole tool away.
    if (isToolHere(bareName(entry)) && ruleSchema.safeParse(bareName(entry)).success) return bareName(entry);
    findings.unused(`Muster has no tool ${entry} to disallow`, path);
    return [];
  });
  return { ...fields, tools, disallowedTools };
}

export function enabledServers(
  listed: Record<string, McpServer | null | undefined> | undefined,
): Profile["mcpServers"] {
  if (!listed) return undefined;
  return Object.fromEntries(
    Object.entries(listed).flatMap(([name, each]) => (each === undefined ? [] : [[name, each]])),
  );
}

/** A foreign key is a notice. A near miss is refused: ignoring `readonly: true` would let the agent write. */
function ownFields(head: Document, findings: Findings): Fields {
  const fields = validate(head, musterSchema, "bad_profile");
  const { runner, command } = fields;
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
  for (const key of unknown)
    findings.notice(`${head.locate([key])}: the unknown key ${JSON.stringify(key)} is ignored.`);
  return fields;
}
