import { EVENT_ID, getScalarValue } from "js-yaml";
import type { Place } from "../types/refusal.js";
import { parseLeniently, startOf } from "./yaml.js";

/** Finds `line:col` of a place in valid YAML, or of the nearest thing around it that exists. */
export function yamlLocator(yaml: string): (place: Place) => string {
  const { source: text, events } = parseLeniently(yaml);

  /** The indexes of the events that start the items of a list, or the keys and values of a map. */
  function childrenOf(parent: number): number[] {
    const children: number[] = [];
    for (let at = parent + 1, depth = 0; depth >= 0 && at < events.length; at++) {
      const type = events[at]?.type;
      if (depth === 0 && type !== EVENT_ID.POP) children.push(at);
      depth += type === EVENT_ID.POP ? -1 : Number(type === EVENT_ID.MAPPING || type === EVENT_ID.SEQUENCE);
    }
    return children;
  }

  function spells(at: number, key: string): boolean {
    const event = events[at];
    return event?.type === EVENT_ID.SCALAR && getScalarValue(text, event) === key;
  }

  return (place) => {
    let node = 1;
    let offset = startOf(events[node]);
    for (const step of place) {
      const isMap = events[node]?.type === EVENT_ID.MAPPING;
      if (!isMap && events[node]?.type !== EVENT_ID.SEQUENCE) break;
      const children = childrenOf(node);
      const index = isMap ? children.findIndex((at, n) => n % 2 === 0 && spells(at, String(step))) : Number(step);
      const found = children[index];
      if (found === undefined) break;
      offset = Math.max(offset, startOf(events[found]));
      node = isMap ? found + 1 : found;
    }
    return lineAndColumn(text, Math.max(offset, 0));
  };
}

function lineAndColumn(text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
}
