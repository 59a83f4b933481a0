import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { putFiles, tempFolder } from "../../../test/support/folders.js";
import { discoverChecks, firstChoices } from "./discover.js";

type Files = Record<string, string>;

/** Programs are the files in `bin`, and `mvnw`. */
function discover(files: Files, start = ".") {
  const dir = tempFolder();
  putFiles(dir, { ".git/HEAD": "", ...files });
  for (const path of Object.keys(files)) if (/^bin\/|^mvnw$/.test(path)) chmodSync(join(dir, path), 0o755);
  return discoverChecks(join(dir, start), { PATH: join(dir, "bin") });
}

const manifest = (scripts: Files, more = {}) => JSON.stringify({ scripts, ...more }, null, 2);
const node = (scripts: Files, more = {}) => ({ "package.json": manifest(scripts, more) });
const jest = node({ test: "jest" });
const PYPROJECT = "[tool.pytest.ini_options]\n[tool.ruff]\nfix = true\n[tool.mypy]\nstrict = true\n\nfiles = ['a']\n";
const inPython = (python: string) => ["pytest", "ruff check --no-fix", "mypy"].map((tool) => `${python} -m ${tool}`);
const CMAKE = "project(a C)\nenable_testing()\n";

const PROJECTS: [string, Files, string[]][] = [
  [
    "npm",
    node({ test: "jest", lint: "eslint .", typecheck: "tsc" }),
    ["npm test", "npm run lint", "npm run typecheck"],
  ],
  [
    "names joined otherwise",
    node({ "test-unit": "jest", check: "tsc --noEmit" }),
    ["npm run test-unit", "npm run check"],
  ],
  ["a check that is no type check", node({ test: "jest", "test:unit": "jest u", check: "prettier -c" }), ["npm test"]],
  ["pnpm", { ...jest, "pnpm-lock.yaml": "" }, ["pnpm test"]],
  ["Yarn", { ...jest, "yarn.lock": "" }, ["yarn test"]],
  [
    "a declared manager",
    { ...node({ test: "jest" }, { packageManager: "yarn@4.1.0" }), "package-lock.json": "" },
    ["yarn test"],
  ],
  [
    "a script that watches, and one that does not",
    node({ test: "jest --watch", "test:ci": "jest" }),
    ["npm run test:ci"],
  ],
  ["a runner that watches outside CI", node({ test: "vitest --coverage" }), ["CI=true npm test"]],
  [
    "flags that only look bad",
    node({ test: "jest --watchAll=false -w 2", lint: "eslint --fix-dry-run" }),
    ["npm test", "npm run lint"],
  ],
  [
    "npm workspaces",
    { ...node({}, { workspaces: ["packages/*"] }), "packages/a/package.json": manifest({ test: "jest" }) },
    ["npm run test --workspaces --if-present"],
  ],
  [
    "pnpm workspaces",
    {
      ...node({}),
      "pnpm-workspace.yaml": "packages:\n  - libs/**\n",
      "libs/x/a/package.json": manifest({ test: "jest" }),
    },
    ["pnpm --recursive run test"],
  ],
  ["a virtual environment", { "pyproject.toml": PYPROJECT, ".venv/pyvenv.cfg": "" }, inPython(".venv/bin/python")],
  ["uv", { "pyproject.toml": PYPROJECT, "uv.lock": "", "bin/uv": "" }, inPython("uv run --frozen python")],
  ["a lock file of uv, and no uv", { "pyproject.toml": PYPROJECT, "uv.lock": "" }, inPython("python3")],
  [
    "setup.cfg",
    { "setup.cfg": "[tool:pytest]\n[mypy]\n", "src/a.py": "" },
    ["python3 -m pytest", "python3 -m mypy src"],
  ],
  [
    "a Cargo workspace",
    { "Cargo.toml": '[workspace]\nmembers = ["a"]\n' },
    ["cargo test --workspace", "cargo clippy --workspace"],
  ],
  [
    "Go, with a makefile that wraps it",
    { "go.mod": "", Makefile: "test:\n\tgo test ./...\n" },
    ["go test ./...", "go vet ./..."],
  ],
  [
    "a Go workspace",
    { "go.work": "go 1.22\nuse (\n\t./a\n\t./b // tools\n)\n" },
    ["go test ./a/... ./b/...", "go vet ./a/... ./b/..."],
  ],
  ["Maven", { "pom.xml": "" }, ["mvn -B test"]],
  ["Maven's wrapper", { "pom.xml": "", mvnw: "", "bin/mvn": "" }, ["./mvnw -B test"]],
  [
    "make",
    { Makefile: ".PHONY: test\ntest := 1\nall check: a\n\t./run\nlint:\n\tblack --check .\n" },
    ["make check", "make lint"],
  ],
  [
    "CMake",
    { "CMakeLists.txt": CMAKE, ".gitignore": "build/\n" },
    ["cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error"],
  ],
  ["nothing", { "README.md": "" }, []],
];

test.each(PROJECTS)("finds the commands of %s, however the files were saved", (_, files, commands) => {
  const windows = Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}\r\n`]);
  expect(firstChoices(discover(files))).toEqual(commands);
  expect(firstChoices(discover(Object.fromEntries(windows)))).toEqual(commands);
});

test.each<[Files, RegExp]>([
  [node({ test: 'echo "Error: no test specified" && exit 1' }), /placeholder/],
  [node({ test: "echo later" }), /placeholder/],
  [node({ test: "mocha -w" }), /never ends/],
  [node({ test: "ng test" }), /never ends/],
  [node({ test: "jest -u" }), /rewrites/],
  [node({ lint: "eslint . --fix" }), /rewrites/],
  [node({ lint: "npm run tidy && eslint .", tidy: "prettier --write ." }), /rewrites/],
  [node({ lint: "run-p lint:*", "lint:css": "stylelint --fix" }), /rewrites/],
  [node({ test: "jest", pretest: "prettier -w ." }), /rewrites/],
  [
    {
      ...node({ lint: "turbo run lint" }, { workspaces: ["apps/*"] }),
      "apps/a/package.json": manifest({ lint: "biome check --write" }),
    },
    /rewrites/,
  ],
  [{ Makefile: "FMT = gofmt -w\nlint:\n\t$(MAKE) tidy\ntidy:\n\t$(FMT) .\n" }, /rewrites/],
])("objects to %j", (files, objection) => {
  const found = discover(files);
  expect(firstChoices(found)).toEqual([]);
  expect(found.candidates[0]?.objection).toMatch(objection);
});

test("a package of a monorepo uses the top's manager, and a plain subfolder the top's commands", () => {
  const files = {
    ...node({ lint: "eslint ." }),
    "pnpm-lock.yaml": "",
    "a/package.json": manifest({ test: "jest" }),
    "docs/a.md": "",
  };
  expect(firstChoices(discover(files, "a"))).toEqual(["pnpm test"]);
  expect(firstChoices(discover(files, "docs"))).toEqual(["pnpm run lint"]);
});

test("a broken manifest is named, and costs no other tool its commands", () => {
  const found = discover({ "package.json": "{", "pom.xml": "" });
  expect(found.faults).toEqual([expect.stringContaining("package.json cannot be read")]);
  expect(firstChoices(found)).toEqual(["mvn -B test"]);
});
