import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../test/support/folders.js";
import { defaultSettings } from "../config/defaults.js";
import { type Grounds, gradeRisk, inspect } from "./risk.js";

const { reviewPaths } = defaultSettings({});
const calm: Grounds = {
  declared: undefined,
  touched: [],
  dependencies: [],
  hooks: [],
  reviewPaths,
  refusedWrites: 0,
  failedCalls: 0,
};
const file = (path: string, more = {}) => ({
  touched: [{ path, existed: true, shrank: false, skips: false, isRun: false, rewiresTests: false, ...more }],
});
const added = (path: string) => file(path, { existed: false });

test.each<[string, string, Partial<Grounds>]>([
  ["no change", "D1", {}],
  ["a plain change", "D2", file("src/author.js")],
  ["a low declaration", "D3", { ...file("src/auth/a.js"), declared: "D1" }],
  ["a high declaration", "D3", { declared: "D3" }],
  ["a new migration", "D3", added("db/migrations/1.sql")],
  ["a workflow", "D3", file(".github/workflows/ci.yml")],
  ["paths of the project's choosing", "D3", { ...file("billing/a.js"), reviewPaths: ["billing/**"] }],
  ["no paths to review", "D2", { ...file("auth/a.js"), reviewPaths: [] }],
  ["a test that grew", "D2", file("a.test.js")],
  ["a test that shrank", "D3", file("tests/a.py", { shrank: true })],
  ["a test that is skipped", "D3", file("a.test.js", { skips: true })],
  ["an edited dependency", "D3", { dependencies: ["node_modules/a/index.js"] }],
  ["a test runner's configuration", "D3", file("vitest.config.ts")],
  ["a test script", "D3", file("package.json", { rewiresTests: true })],
  ["a file that a check runs", "D3", file("check.js", { isRun: true })],
  ["a file that a hook names in full", "D3", { ...file("ci/gate.sh"), hooks: ['"$PWD"/ci/gate.sh'] }],
  ["a new file that a hook runs", "D3", { ...added("gate.sh"), hooks: ["test ! -f gate.sh || sh gate.sh"] }],
  ["a new file that is the whole hook", "D3", { ...added("gate.js"), hooks: ["node ./gate.js"] }],
  ["a new file that a hook looks for", "D2", { ...added("NOTES.md"), hooks: ["test -f NOTES.md"] }],
  ["four failed calls", "D1", { failedCalls: 4 }],
  ["five failed calls", "D2", { failedCalls: 5 }],
  ["both warnings", "D2", { failedCalls: 5, refusedWrites: 2 }],
  ["a refused write beside a change", "D3", { ...file("a.js"), refusedWrites: 1 }],
  ["a refused write on a declared risk", "D3", { declared: "D2", refusedWrites: 1 }],
  ["a refused write at the top", "D3", { declared: "D3", refusedWrites: 1 }],
])("%s is %s", (_, risk, grounds) => {
  expect(gradeRisk({ ...calm, ...grounds }).risk).toBe(risk);
});

test("the reasons name the files", () => {
  expect(gradeRisk({ ...calm, ...file(".env"), failedCalls: 6 }).reasons).toEqual([
    "Sensitive paths changed: .env.",
    "6 tool calls failed.",
  ]);
});

/** The risk of changing one file from `before` to `after`, in a project that has `others` and this check. */
async function riskOf(check: string, path: string, before: string | null, after: string | null, others = {}) {
  const dir = tempFolder();
  putFiles(dir, { ...others, ...(after !== null && { [path]: after }) });
  const state = (blob: string | null) => (blob === null ? null : { blob, mode: "100644" });
  const files = { read: async ({ blob }) => Buffer.from(blob), patch: async () => "" };
  const touched = await inspect([{ path, before: state(before), after: state(after) }], [check], { dir, files });
  return gradeRisk({ ...calm, touched }).risk;
}
const manifest = (scripts: object) => JSON.stringify({ scripts });

test.each([
  ["prettier --check src/a.js", "src/a.js", "D2"],
  ["npx eslint --max-warnings 0 src/a.js && grep -q x src/a.js", "src/a.js", "D2"],
  ["pnpm exec biome check src/a.js", "src/a.js", "D2"],
  ["yarn prettier -c src/a.js", "src/a.js", "D2"],
  ["./node_modules/.bin/tsc --noEmit src/a.js", "src/a.js", "D2"],
  ["uv run python -m mypy a.py", "a.py", "D2"],
  ["node --check src/a.js", "src/a.js", "D2"],
  ["test -f a.txt && [ -s a.txt ] && wc -l < a.txt", "a.txt", "D2"],
  ["sh check.sh src/a.js", "src/a.js", "D2"],
  ["./check.sh src/a.js", "src/a.js", "D2"],
  [`node -e "require('./src/a.js')"`, "src/a.js", "D2"],
  ["npx prettier@3 --check src/a.js", "src/a.js", "D2"],
  ["cargo fmt --check -- src/a.rs", "src/a.rs", "D2"],
  ["sh check.sh src/a.js", "check.sh", "D3"],
  ["bash -euo pipefail verify.sh", "verify.sh", "D3"],
  ["python3 -W error verify.py", "verify.py", "D3"],
  ["node --env-file=app.cfg verify.js", "verify.js", "D3"],
  ["timeout 5 bash -e ./check.sh", "check.sh", "D3"],
  ['"$PWD"/ci/gate', "ci/gate", "D3"],
  ['cd app && node "./my check.js"', "app/my check.js", "D3"],
  ["sh -c 'node scripts/verify'", "scripts/verify.js", "D3"],
  ["node --require ./setup.js run.js", "setup.js", "D3"],
  ["python -m tools.verify", "tools/verify.py", "D3"],
  ["pytest checks.py::one", "checks.py", "D3"],
  ["cat steps | sh", "steps", "D3"],
  ["eslint --config=rules.js src", "rules.js", "D3"],
  ["awk -f count.awk a.txt", "count.awk", "D3"],
  ["just check", "justfile", "D3"],
])("under the check `%s`, a change to %s is %s", async (check, path, risk) => {
  expect(await riskOf(check, path, "old", "a new one")).toBe(risk);
});

test("a file that is new, or deleted and no test, needs no review", async () => {
  expect([await riskOf("node a.js", "a.js", null, "new"), await riskOf("true", "a.js", "old", null)]).toEqual([
    "D2",
    "D2",
  ]);
});

test.each([
  ["sh ci/all.sh", "ci/unit.sh", "old", { "ci/all.sh": '"$(dirname "$0")/unit.sh"' }],
  ["sh ci/all.sh", "ci/unit.sh", "old", { "ci/all.sh": 'cd "$(dirname "$0")"; sh unit.sh' }],
  [
    "npm test --workspaces",
    "packages/a/run.js",
    "old",
    { "packages/a/package.json": manifest({ test: "node run.js" }) },
  ],
  ["make verify", "verify", null, { Makefile: "verify:\n\tfalse\n" }],
])("`%s` reaches %s (%j, %j)", async (check, path, before, others) => {
  expect(await riskOf(check, path, before, "", others)).toBe("D3");
});

test("a check reaches package scripts, and the scripts that they run", async () => {
  const scripts = {
    check: "npm run -s unit && run-s lint:*",
    unit: "sh ci/unit.sh",
    "lint:js": "eslint a.js",
    dev: "node dev.js",
  };
  const changed = (more: object) =>
    riskOf("npm run check", "package.json", manifest(scripts), manifest({ ...scripts, ...more }));
  for (const name of ["check", "unit", "preunit", "lint:js"])
    expect(await changed({ [name]: "true" }), name).toBe("D3");
  expect(await changed({ dev: "vite", added: "true" })).toBe("D2");

  const others = { "package.json": `\uFEFF${manifest(scripts)}`, "ci/unit.sh": "set -e\nnode ci/inner.js\n" };
  const edited = (path: string) => riskOf("pnpm check", path, "old", "a new one", others);
  expect(await Promise.all(["ci/unit.sh", "ci/inner.js", "a.js", "dev.js"].map(edited))).toEqual([
    "D3",
    "D3",
    "D2",
    "D2",
  ]);
});

test.each([
  ["make test", "\t./run-tests", "\ttrue", "D3"],
  ["make test", "\t./run-tests", "\t-./run-tests", "D3"],
  ["make test", "test: lint", "test:", "D3"],
  ["make -j 2 test", "LINT = ruff", "LINT = true", "D3"],
  ["make test", "\tmypy .", "\ttrue", "D3"],
  ["make test", "# Rules", ".IGNORE:", "D3"],
  ["make", "# Rules", "nothing:", "D3"],
  ["make test", "\tsphinx", "\tmkdocs", "D2"],
  ["make test", "# Rules", "# Other words\nOTHER = 1", "D2"],
  ["make docs", "\t./run-tests", "\ttrue", "D2"],
])("under `%s`, a makefile with %j changed to %j is %s", async (check, from, to, risk) => {
  const makefile =
    "# Rules\nLINT = ruff\ntest: lint\n\t./run-tests\n\t$(MAKE) types\nlint:\n\t@$(LINT) a.py\ntypes:\n\tmypy .\ndocs:\n\tsphinx\n";
  for (const ending of ["\n", "\r\n"]) {
    const [before, after] = [makefile, makefile.replace(from, to)].map((text) => text.replaceAll("\n", ending));
    expect(await riskOf(check, "Makefile", before, after)).toBe(risk);
  }
});

test.each([
  ["a.test.js", 'test("a", f);', 'test.skip("a", f);', "D3"],
  ["a.test.js", 'test("a", f);', 'test("a", { skip: true }, f);', "D3"],
  ["a.test.js", 'it("a", f);', 'xit("a", f);', "D3"],
  ["a.test.js", 'it("a", f);', '// it("a", f);', "D3"],
  ["a.test.js", 'it("a", f);', 'it("a", f);\nit.only("b", f);', "D3"],
  ["a.test.js", 'it.skip("a", f);\nit("b", f);', 'it("a", f);\nit.skip("b", f);', "D3"],
  ["vite.config.ts", "({ test: {} })", "({ test: { exclude: [all] } })", "D3"],
  ["vite.config.ts", "({ test: {} })", "({ base, test: {} })", "D2"],
  ["b.test.js", null, 'describe.only("b", f);', "D3"],
  ["test_a.py", "def test_a(): f()", "@pytest.mark.xfail\ndef test_a(): f()", "D3"],
  ["a_test.go", "func TestA(t *T) { f() }", 'func TestA(t *T) { t.Skip("no"); f() }', "D3"],
  ["src/lib.rs", "#[test]\nfn a() {}", "#[test]\n#[ignore]\nfn a() {}", "D3"],
  ["src/lib.rs", "#[test]\nfn a() {}", "fn a() {}", "D3"],
  ["src/ATest.java", "@Test void a() {}", "@Disabled @Test void a() {}", "D3"],
  ["a.test.js", 'test.skip("a", f);', 'test.skip("a", f);\ntest("b", () => list.skip(1));', "D2"],
  ["test_a.py", "def test_a(): f()", "def test_a(): model.fit(1)", "D2"],
  ["src/lib.rs", "fn a() { long(); }", "fn a() {}", "D2"],
])("%s changed from %j to %j is %s", async (path, before, after, risk) => {
  expect(await riskOf("true", path, before, after)).toBe(risk);
});
