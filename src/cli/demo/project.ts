/** The sample project: a small API with tests for a feature that it does not have yet. */
export const PROJECT: Record<string, string> = {
  "package.json": `{
  "name": "notes",
  "private": true,
  "type": "module",
  "scripts": { "test": "node --test" }
}
`,
  "src/store/notes.js": `export const notes = Array.from({ length: 25 }, (_, n) => ({ id: n + 1, text: \`Note \${n + 1}\` }));
`,
  "src/api/list.js": `import { notes } from "../store/notes.js";

export function listNotes() {
  return { items: notes };
}
`,
  "docs/api.md": `# API

## GET /notes

Returns every note.
`,
  "test/paging.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { paginate } from "../src/paging/paginate.js";

test("pages count from 1", () => {
  assert.deepEqual(paginate(["a", "b", "c"], 1, 2).items, ["a", "b"]);
});

test("a last, partial page counts", () => {
  assert.equal(paginate(["a", "b", "c"], 1, 2).pages, 2);
});
`,
  "test/api.test.js": `import assert from "node:assert/strict";
import { test } from "node:test";
import { listNotes } from "../src/api/list.js";

test("lists ten notes a page", () => {
  assert.equal(listNotes().items.length, 10);
  assert.deepEqual(listNotes({ page: "3" }).items.map((note) => note.id), [21, 22, 23, 24, 25]);
});
`,
  "test/docs.test.js": `import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

test("every parameter is documented", () => {
  const text = readFileSync(new URL("../docs/api.md", import.meta.url), "utf8");
  for (const name of ["page", "size"]) assert.ok(text.includes(\`\\\`\${name}\\\`\`), name);
});
`,
};
