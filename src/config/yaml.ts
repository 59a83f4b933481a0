import {
  CORE_SCHEMA,
  constructFromEvents,
  EVENT_ID,
  type Event,
  mergeTag,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
} from "js-yaml";
import { Refusal } from "../types/refusal.js";

/** Aliases may repeat a block for every task, but not multiply into more than a file could hold. */
const MAX_VALUES = 4_000_000;
const MAX_REREAD = 16 * 1024 * 1024;
const SCHEMA = CORE_SCHEMA.withTags(mergeTag);

/** What the text up to the end of a faulty line shows, where the parser's own words would not name the cause. */
const CAUSES: [RegExp, string][] = [
  [/^\s*```/, "Remove the ``` lines around the text."],
  [/^\s*\/\/|[,{[] *\/\//m, 'Comments start with "#", not "//".'],
  [/(^ *|:|-)\u00a0/m, "A no-break space stands for a space at or above this line. Type an ordinary one."],
  [/(^|\n) *\t.*$/, "Indent with spaces, not tabs."],
  [/: [^"'{[\n]*:( .*)?$/, 'Put quotes around text that has ": " in it.'],
  [/[\s[,]\*.*$/, 'Put quotes around text that starts with "*".'],
  [/".*\\.*$/, "Use single quotes around text with backslashes."],
];

export function parseYaml(text: string, file: string): unknown {
  try {
    const { source, events } = parseLeniently(text);
    refuseSurprises(source, events);
    return constructFromEvents(events, { source, schema: SCHEMA, maxTotalMergeKeys: MAX_VALUES })[0];
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { line = 0, column = 0 } = error.mark ?? {};
    const nearby = text
      .split("\n", line + 1)
      .join("\n")
      .slice(-500);
    const remedy = CAUSES.find(([sign]) => sign.test(nearby))?.[1] ?? "";
    throw new Refusal("bad_syntax", `${file}:${line + 1}:${column + 1}: ${error.reason}. ${remedy}`.trimEnd());
  }
}

/** People close a list of several lines under its key, as in JSON, where YAML wants the bracket indented. */
export function parseLeniently(text: string): { source: string; events: Event[] } {
  for (let source = text, tries = 1; ; tries++) {
    try {
      return { source, events: parseEvents(source, {}) };
    } catch (error) {
      const at = error instanceof YAMLException && error.reason === "deficient indentation" && error.mark?.position;
      if (!at || !/[\]}]/.test(source.charAt(at)) || tries * source.length > MAX_REREAD) throw error;
      source = `${source.slice(0, at)} ${source.slice(at)}`;
    }
  }
}

/** Valid YAML that would silently mean something else, or take all memory. */
function refuseSurprises(text: string, events: Event[]): void {
  const sizes = new Map<string, number>();
  const open: { anchor: string; before: number }[] = [];
  let count = 0;
  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      const closed = open.pop();
      if (closed?.anchor) sizes.set(closed.anchor, count - closed.before);
      continue;
    }

    const refuse = (offset: number, reason: string): never => YAMLException.throwAt(text, offset, reason);
    const anchor = event.anchorStart < 0 ? "" : text.slice(event.anchorStart, event.anchorEnd);
    if (count > 0 && open.length === 0 && startOf(event) >= 0) {
      refuse(startOf(event), 'a second document starts here. Remove the "---" above it');
    }
    if (event.type === EVENT_ID.ALIAS) {
      count += sizes.get(anchor) ?? 1;
      if (count > MAX_VALUES) refuse(event.anchorStart, `aliases expand to over ${MAX_VALUES} values. Nest them less`);
      continue;
    }

    // As a tag, the `!` of the check `! grep -r secret` would vanish and the check would mean the opposite.
    if (event.tagStart >= 0 && !text.startsWith("!!", event.tagStart)) {
      refuse(event.tagStart, 'YAML takes a leading "!" for a tag. Put the text in quotes');
    }
    if (event.type !== EVENT_ID.SCALAR) open.push({ anchor, before: count });
    // An alias inside its own anchor has no end.
    if (anchor) sizes.set(anchor, event.type === EVENT_ID.SCALAR ? 1 : Number.POSITIVE_INFINITY);
    count++;
  }
}

/** -1 for a value that takes up no text. */
export function startOf(event: Event | undefined): number {
  if (event?.type === EVENT_ID.ALIAS) return event.anchorStart - 1;
  if (event?.type !== EVENT_ID.SCALAR) return event && "start" in event ? event.start : -1;
  const isQuoted = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED;
  return event.valueStart - Number(isQuoted);
}
