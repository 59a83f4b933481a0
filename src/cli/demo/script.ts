import type { JsonObject } from "../../types/json.js";

export const GOAL = "Add paging to the notes API, and document it.";
export const CHECK = "node --test";

/** Text, or one tool call. */
export type Move = string | { tool: string; args: JsonObject };

function member(name: string, goal: string, root: string, after: string[] = []): JsonObject {
  return { name, goal, roots: [root], checks: [`node --test test/${name}.test.js`], depends_on: after };
}

export function read(path: string): Move {
  return { tool: "read", args: { path } };
}

export function edit(path: string, before: string, after: string): Move {
  return { tool: "edit", args: { path, old_text: before, new_text: after } };
}

export function complete(summary: string, ...paths: string[]): Move {
  return { tool: "complete", args: { summary, paths } };
}

const PAGINATE = "src/paging/paginate.js";
const LIST = "src/api/list.js";
const DOCS = "docs/api.md";

/** What the stand-in for a model says to each member, step by step. */
export const SCRIPT: Record<string, Move[]> = {
  lead: [
    read(LIST),
    {
      tool: "team_create",
      args: {
        members: [
          member("paging", "Write paginate(items, page, size).", "src/paging"),
          member("api", "Give listNotes the parameters page and size.", "src/api", ["paging"]),
          member("docs", "Document the parameters page and size.", "docs"),
        ],
      },
    },
    "The team is at work. I will be woken when it has delivered.",
    complete("GET /notes takes page and size, and the docs say so.", PAGINATE, LIST, DOCS),
  ],
  paging: [
    read("src/store/notes.js"),
    {
      tool: "write",
      args: {
        path: PAGINATE,
        // The mistake that the host's check finds: this counts pages from 0.
        content: `export function paginate(items, page, size) {
  const start = page * size;
  return { items: items.slice(start, start + size), page, pages: Math.ceil(items.length / size) };
}
`,
      },
    },
    complete("Added paginate. All tests pass.", PAGINATE),
    edit(PAGINATE, "page * size", "(page - 1) * size"),
    complete("Added paginate(items, page, size); pages count from 1.", PAGINATE),
  ],
  api: [
    read(PAGINATE),
    edit(LIST, "import { notes }", 'import { paginate } from "../paging/paginate.js";\nimport { notes }'),
    edit(
      LIST,
      "listNotes() {\n  return { items: notes };",
      "listNotes({ page = 1, size = 10 } = {}) {\n  return paginate(notes, Number(page), Number(size));",
    ),
    complete("listNotes takes page and size.", LIST),
  ],
  docs: [
    read(DOCS),
    edit(
      DOCS,
      "Returns every note.",
      "Returns one page of notes.\n\n- `page`: which page, from 1 (default 1)\n- `size`: notes on a page (default 10)",
    ),
    complete("Documented page and size.", DOCS),
  ],
};

/** `--crash` strikes when this member asks for this step, with one of its two edits made. */
export const CRASH_AT = { member: "api", step: 2 };
