// Runs the last release's own tests of the library, the program and the routes against the present build.
// npm run test:released [-- FILE... [-t TITLE]]
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "js-yaml";

const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const release = load(readFileSync(new URL("0.1.0.yaml", import.meta.url), "utf8"));

/** The release's tests and examples in `top`, with the present build where its source was. */
function layOut(top) {
  const archive = execFileSync("git", ["archive", release.commit, "test", "examples"], {
    cwd: ROOT,
    maxBuffer: 2 ** 26,
  });
  execFileSync("tar", ["-x", "-C", top], { input: archive });
  for (const path of ["dist", "schemas", "package.json"])
    cpSync(join(ROOT, path), join(top, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(top, "node_modules"));
  symlinkSync("dist", join(top, "src"));
  for (const path of release.presentSupport) cpSync(join(ROOT, path), join(top, path));

  for (const name of Object.keys(release.internal)) rmSync(join(top, "test", name));
  for (const name of readdirSync(join(top, "test")).filter((each) => each.endsWith(".test.ts"))) {
    const path = join(top, "test", name);
    const moved = (whole, module) => (release.moved[module] ? `"../src/${release.moved[module]}"` : whole);
    writeFileSync(path, readFileSync(path, "utf8").replace(/"\.\.\/src\/([^"]+)"/g, moved));
  }
  for (const [name, changes] of Object.entries(release.rewritten)) {
    const path = join(top, "test", name);
    for (const [was, is] of Object.entries(changes)) writeFileSync(path, readFileSync(path, "utf8").replace(was, is));
  }
  const test = {
    include: ["test/*.test.ts"],
    maxWorkers: 1,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    server: { deps: { external: ["/dist/"] } },
  };
  writeFileSync(join(top, "vitest.config.mjs"), `export default ${JSON.stringify({ cacheDir: "cache", test })};\n`);
}

function runTests(top) {
  mkdirSync(join(top, "home"));
  const env = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: join(top, "home"),
    CI: "true",
    NO_COLOR: "1",
  };
  const reporters = ["verbose", "json", join(ROOT, "test/released/unhandled.mjs")].map((each) => `--reporter=${each}`);
  const flags = [...reporters, "--outputFile=report.json", "--configLoader=native"];
  const vitest = join(ROOT, "node_modules/vitest/vitest.mjs");
  spawnSync(process.execPath, [vitest, "run", ...flags, ...process.argv.slice(2)], { cwd: top, env, stdio: "inherit" });
  const read = (name) => JSON.parse(readFileSync(join(top, name), "utf8"));
  return { ...read("report.json"), unhandled: read("unhandled.json") };
}

function judge({ testResults, numPassedTests, unhandled }) {
  const problems = unhandled.map((message) => `Unhandled: ${message}`);
  if (numPassedTests === 0) problems.push("No test passed.");
  let excused = 0;
  for (const { name, status, message, assertionResults } of testResults) {
    const file = basename(name);
    const failed = assertionResults.filter((test) => test.status === "failed");
    if (status === "failed" && (message || failed.length === 0)) problems.push(`${file} did not run: ${message}`);
    for (const test of assertionResults) {
      const listed = release.corrected[file]?.[test.title];
      if (test.status === "failed" && listed) excused++;
      else if (test.status === "failed") problems.push(`Fails: ${file}: ${test.fullName}`);
      else if (test.status === "passed" && listed) problems.push(`Is listed, but passes: ${file}: ${test.fullName}`);
    }
  }
  console.log(
    [...problems, `${numPassedTests} passed, ${excused} failed as listed, ${problems.length} problems.`].join("\n"),
  );
  return problems.length === 0;
}

const top = mkdtempSync(join(tmpdir(), "muster-released-"));
try {
  layOut(top);
  process.exitCode = judge(runTests(top)) ? 0 : 1;
} finally {
  rmSync(top, { recursive: true, force: true });
}
