import type { Argument, Command, Option } from "commander";
import { z } from "zod";
import { COMMANDS } from "../../src/cli/chat/commands.js";
import type { Cli } from "../../src/cli/cli.js";
import { clientTools } from "../../src/cli/mcp/tools.js";
import { buildProgram } from "../../src/cli/program.js";
import { defaultSettings } from "../../src/config/defaults.js";
import { memberSchema, planSchema, poolTaskSchema } from "../../src/config/plan.js";
import { settingsSchema } from "../../src/config/settings-schema.js";
import { suiteSchema } from "../../src/eval/suite.js";
import { finishTools } from "../../src/protocols/finish-tools.js";
import { subagentTools } from "../../src/protocols/subagent/tools.js";
import { planTools } from "../../src/protocols/team/plan-tools.js";
import { askUser, talkTools } from "../../src/protocols/team/talk-tools.js";
import { eventSchema } from "../../src/server/jobs/event-schema.js";
import { specOf } from "../../src/tools/arguments.js";
import { fetchTool } from "../../src/tools/fetch/tool.js";
import { memoryTools } from "../../src/tools/memory-tools.js";
import { workspaceTools } from "../../src/tools/workspace-tools.js";

interface Schema {
  type?: string;
  description?: string;
  enum?: string[];
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

const code = (text: string) => `\`${text}\``;
const codes = (texts: readonly string[]) => texts.map(code).join(", ");
const jsonOf = (schema: z.ZodType) => z.toJSONSchema(schema) as Schema;

/** Plain text as Markdown: what it has in backticks stays code. */
const prose = (text = "") => text.replace(/(`[^`]*`)|[*<$]/g, (mark, span) => span ?? `\\${mark}`);
const sentence = (text: string) => prose(`${text.charAt(0).toUpperCase()}${text.slice(1)}.`);

function table(heads: string[], rows: string[][]) {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(heads), `|${"---|".repeat(heads.length)}`, ...rows.map(line)].join("\n");
}

// Commands

const leavesOf = (command: Command): Command[] =>
  command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];
const pathOf = (command: Command): string =>
  command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();

function termOf(argument: Argument) {
  const name = argument.name() + (argument.variadic ? "..." : "");
  return argument.required ? `<${name}>` : `[${name}]`;
}

function meaningOf({ description, argChoices, defaultValue, ...rest }: Argument | Option) {
  return [
    description && sentence(description),
    argChoices && `One of ${codes(argChoices)}.`,
    defaultValue !== undefined && `Default: ${defaultValue}.`,
    "mandatory" in rest && rest.mandatory && "Required.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** A flag that several commands have in the same words is explained once. */
function commands() {
  const all = leavesOf(buildProgram({ env: {}, program: "muster" } as Cli));
  const leaf = (path: string) => all.find((command) => pathOf(command) === path) as Command;
  const rowOf = (option: Option) => [code(option.flags), meaningOf(option)];
  const isSame = (one: Option, other: Option) => one.flags === other.flags && one.description === other.description;
  const common = ["--dir", "--server", "--project"];
  const shared = leaf("muster status").options.filter(({ long = "" }) => common.includes(long));
  const homeOf = (option: Option) =>
    [leaf("muster run"), ...all].find(({ options }) => options.some((other) => isSame(other, option))) as Command;

  function section(command: Command) {
    const flags = command.options.filter((option) => !option.hidden && !shared.some((each) => isSame(each, option)));
    const repeated = flags.filter((option) => homeOf(option) !== command);
    // A few rows are easier to read than a reference to another table.
    const elsewhere = repeated.length > 4 ? repeated : [];
    const options = flags.filter((option) => !elsewhere.includes(option));
    const rows = [
      ...command.registeredArguments.map((each) => [code(termOf(each)), meaningOf(each)]),
      ...options.map(rowOf),
    ];
    const link = (to: Command) => `[${code(pathOf(to))}](#${pathOf(to).replaceAll(" ", "-")})`;
    const lacks = common.filter((flag) => !command.options.some(({ long }) => long === flag));
    const notes = [
      ...[...new Set(elsewhere.map(homeOf))].map((home) => {
        const flags = elsewhere.filter((option) => homeOf(option) === home).map(({ long = "" }) => long);
        return `It takes ${codes(flags)} as ${link(home)} does.`;
      }),
      ...(lacks.length > 0 ? [`It has no ${lacks.map(code).join(" or ")}.`] : []),
    ];
    return [
      `#### ${pathOf(command)}`,
      [sentence(command.description()), ...notes].join(" "),
      ...(rows.length > 0 ? [table(["Argument or flag", "Meaning"], rows)] : []),
    ];
  }

  const groupOf = (command: Command): string =>
    command.parent?.parent ? groupOf(command.parent) : command.helpGroup().replace(/:$/, "");
  const groups = [...new Set(all.map(groupOf))].flatMap((group) => [
    `### ${group}`,
    ...all.filter((command) => groupOf(command) === group).flatMap(section),
  ]);
  return [table(["Flag of nearly every command", "Meaning"], shared.map(rowOf)), ...groups].join("\n\n");
}

// Keys of files

const WORDS: Record<string, string> = {
  string: "text",
  integer: "whole number",
  boolean: "`true`, `false`",
  object: "map",
};

function typeOf({ type = "", enum: choices, anyOf, items }: Schema): string {
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  if (items) return items.enum ? `list of ${codes(items.enum)}` : "list";
  return choices ? codes(choices) : (WORDS[type] ?? type);
}

interface Key {
  path: string;
  schema: Schema;
  isRequired: boolean;
}

/** Every key at any depth, as in `providers.NAME.api` and `notify[].url`, except those under `closed` ones. */
function keysOf({ properties = {}, required = [] }: Schema, closed: string[] = [], prefix = ""): Key[] {
  return Object.entries(properties).flatMap(([name, schema]) => {
    const path = prefix + name;
    const key = { path, schema, isRequired: required.includes(name) };
    if (closed.includes(path)) return [key];
    const { items, additionalProperties: values } = schema;
    const inner = [
      ...keysOf(schema, closed, `${path}.`),
      ...keysOf(items ?? {}, closed, `${path}[].`),
      ...keysOf(typeof values === "object" ? values : {}, closed, `${path}.NAME.`),
    ];
    return inner.length > 0 && !schema.description ? inner : [key, ...inner];
  });
}

function keyTable(keys: Key[], defaults: object = {}) {
  const rows = keys.map(({ path, schema, isRequired }) => {
    const value = path.split(".").reduce<unknown>((holder, name) => Object(holder)[name], defaults);
    const shown = typeof value === "number" ? value.toLocaleString("en-US") : code(String(value));
    const notes = [
      prose(schema.description),
      isRequired && "Required.",
      Object(value) !== value && value !== undefined && `Default: ${shown}.`,
    ];
    return [code(path), typeOf(schema), notes.filter(Boolean).join(" ")];
  });
  return table(["Key", "Value", "Meaning"], rows);
}

function settings(wanted: (path: string) => boolean) {
  const keys = keysOf(jsonOf(settingsSchema)).filter(({ path }) => wanted(path));
  return keyTable(keys, defaultSettings({}));
}

function assignment() {
  const ofTask = keysOf(jsonOf(poolTaskSchema));
  const ofMember = keysOf(jsonOf(memberSchema));
  return keyTable([...ofMember, ...ofTask.filter(({ path }) => !ofMember.some((key) => key.path === path))]);
}

// Tools and events

const namesIn = ({ properties = {}, required = [] }: Schema, without: string[] = []) =>
  codes(
    Object.keys(properties)
      .filter((name) => !without.includes(name))
      .map((name) => (required.includes(name) ? name : `${name}?`)),
  );

function tools(list: Parameters<typeof specOf>[0][]) {
  const rows = list
    .map(specOf)
    .map(({ name, description, inputSchema }) => [
      code(name),
      namesIn(inputSchema as Schema),
      prose(description).replaceAll("\n", " "),
    ]);
  return table(["Tool", "Arguments", "What the agent is told"], rows);
}

function events() {
  const rows = eventSchema.options.map(({ shape }) => {
    const fields = Object.entries<z.ZodType>(shape).filter(([name]) => !["seq", "jobId", "at", "type"].includes(name));
    return [
      code(shape.type.value),
      codes(fields.map(([name, field]) => (field instanceof z.ZodOptional ? `${name}?` : name))),
    ];
  });
  return table(["Type", "Its other fields"], rows);
}

const isOption = (path: string) => path.startsWith("providers.NAME.options.");
const isLimit = (path: string) => path.startsWith("limits.");

const REGIONS: Record<string, () => string> = {
  commands,
  "conversation commands": () =>
    table(
      ["Command", "What it does"],
      Object.entries(COMMANDS).map(([name, { args = "", help }]) => [code(`/${name} ${args}`.trim()), sentence(help)]),
    ),
  settings: () => settings((path) => !isOption(path) && !isLimit(path)),
  limits: () => settings(isLimit),
  plan: () => keyTable(keysOf(jsonOf(planSchema), ["members", "tasks"])),
  assignment,
  suite: () => keyTable(keysOf(jsonOf(suiteSchema))),
  "workspace tools": () => tools([...workspaceTools, fetchTool()]),
  "team tools": () => tools([...finishTools, ...subagentTools, ...planTools, ...talkTools, askUser]),
  "memory tools": () => tools(memoryTools(null as never, "lead")),
  "mcp tools": () => tools(clientTools),
  events,
};

export const REGION_NAMES = Object.keys(REGIONS);
export const REGION = /(<!-- generated: (.+?)\. Refresh with npm run docs\. -->\n).*?(<!-- end -->)/gs;

/** A page's text with each of its marked regions written anew. */
export function refreshed(text: string) {
  return text.replace(REGION, (_, start, name, end) => {
    const write = REGIONS[name];
    if (!write) throw new Error(`No region is named "${name}". There are: ${REGION_NAMES.join(", ")}.`);
    return `${start}\n${write()}\n\n${end}`;
  });
}
