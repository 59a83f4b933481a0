import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hasProgram } from "../../../test/support/needs.js";
import { freshScope } from "../../../test/support/scope.js";
import type { Policy } from "../../types/policy.js";
import { decide } from "../gate.js";

/** Checks that each command gets the verdict that it is listed under. Nothing is run. */
async function expectVerdicts(policy: Partial<Policy>, expected: Record<string, string[]>, more = {}) {
  const { scope } = freshScope({ "dist/a": "", ".gitignore": "dist\n" }, policy);
  const actual: Record<string, string[]> = {};
  for (const command of Object.values(expected).flat()) {
    const { verdict } = await decide([{ kind: "command", command, ...more }], scope);
    actual[verdict] = [...(actual[verdict] ?? []), command];
  }
  expect(actual).toEqual(expected);
}

const anything: Partial<Policy> = { sandbox: "off", allow: [["Bash"]] };

test("a deny rule finds its command however it is spelled", () =>
  expectVerdicts(
    { ...anything, deny: ["Bash(rm *)", "Bash(git push:*)"] },
    {
      deny: [
        ...["rm", "/bin/rm x", "r\\m x", "'r'\"m\" x", "$'\\x72m' x", "RM x", "$SUDO rm x", "X=rm; $X x", "{rm,x}"],
        ...["git -C app push", "git  'push' origin", "echo rm x | sh", "rm x; if", "env -S 'rm x'", "alias r=rm"],
        ...["cat <<E\n$(rm x)\nE", "sh <<E\nrm x\nE", "bash <<< 'rm x'", "bash <(echo rm x)", "trap 'rm x' EXIT"],
        ...["find . -name x -exec rm {} +", "ls | xargs -n 1 -I% rm %", "timeout --sig KILL 5 rm x", "f() { rm x; }"],
        ...[`echo \${A:-$(rm x)}`, "echo $(( $(rm x) ))", "[[ -n `rm x` ]]", "a=($(rm x))", "let 'a[$(rm x)]'"],
        ...["env -u A B=1 rm x", "flock f -c 'rm x'", "bash -o pipefail -ec 'rm x'", "time -p rm x", "coproc rm x"],
      ],
      ask: ["$TOOL x", "git $WHAT", 'eval "$(cat f)"', "cat f | sh", "/bin/r? x", "echo 'open", "ls | xargs git"],
      allow: [
        ...["rmdir x", "echo rm x", "git log $REF", "command -v rm", "ls | xargs grep rm", "cat <<'E'\n$(rm x)\nE"],
        ...["git commit -m 'rm x; git push'", "ls *.ts # rm x", `[ -f "$A" ] && echo "\${B[0]}"`, "bash build.sh"],
      ],
    },
  ));

test("without a sandbox every part needs an allow rule, for just what is written", () =>
  expectVerdicts(
    { sandbox: "off", allow: [["Bash(ls *)", "Bash(npm test)", "Bash(timeout *)"]], deny: ["Read(.env)"] },
    {
      allow: ["ls", "ls -la $DIR", "cd app && timeout 5 npm test 2>&1 | ls", "ls > out"],
      ask: [
        "lsof",
        "npm test x",
        "ls; id",
        "ls $(id)",
        "./ls",
        "PATH=. ls",
        "sudo ls",
        "timeout 5 id",
        "ls > $F",
        "ls '",
      ],
      deny: ["ls .env", "ls < .env", "ls > /tmp/x", "ls > ~/x", "ls\0"],
    },
  ));

test("an ask rule beats an allow rule", () =>
  expectVerdicts(
    { ...anything, ask: ["Bash(echo ship*)"] },
    { ask: ["true && X=1 echo shipped"], allow: ["echo no"] },
  ));

test("an outside agent's own shell counts as having no sandbox", async () => {
  await expectVerdicts({}, { ask: ["ls"] }, { unconfined: true });
  await expectVerdicts({ sandbox: "required" }, { deny: ["ls"] }, { unconfined: true });
});

describe.runIf(hasProgram("bwrap"))("with a sandbox", () => {
  test("commands are allowed, and a redirect is a write", () =>
    expectVerdicts(
      { roots: ["mine"] },
      {
        allow: [
          "$ANY thing",
          "a > mine/x 2> /dev/null",
          "a > /tmp/x",
          "a > $TMPDIR/x",
          "cd mine && a > x",
          "a > dist/x",
        ],
        deny: ["a > x", "a &>> x", "a >& x", "{ a; } > x", "(cd mine); a > x", "sh -c 'a > x'", "a > mine/.git/x"],
      },
    ));

  test("a redirect that an Edit rule might cover asks", () =>
    expectVerdicts({ deny: ["Edit(*.sql)"] }, { ask: ["a > $F"], deny: ["a > b.sql"] }));

  test("the network asks unless the command is allowed", () =>
    expectVerdicts({ allow: [["Bash(npm ci)"]] }, { allow: ["npm ci"], ask: ["npm ci; curl x"] }, { network: true }));

  test("extra writes ask, and stop at the parent's roots and at other tasks'", async () => {
    const { scope } = freshScope({}, { roots: ["app/mine"], allow: [["Bash", "Edit(app/free)"]] });
    Object.assign(scope, { outerRoots: ["app"], busy: [{ task: "api", roots: ["app/src/api"] }] });
    const paths = ["app/mine/x", "app/free", "app/lock", "lock", "app/src", "../x"];
    const decisions = paths.map((path) => decide([{ kind: "command", command: `a > ${path}`, writes: [path] }], scope));
    expect((await Promise.all(decisions)).map((one) => one.verdict).join(" ")).toBe("allow allow ask deny deny deny");
  });
});

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;
const prefixes = [
  "X=1 ",
  "env A=b ",
  "nice -n 5 ",
  "timeout -k 1 5 ",
  "nohup ",
  "command ",
  "xargs -0 ",
  "sudo -u me ",
];
const frames = [
  "true && @",
  "@ | cat",
  "(@)",
  "{ @\n}",
  'echo "$( @ )"',
  "cat <( @ )",
  "if a; then @; fi",
  "a\n@",
  "A=$( @ )",
];
const runners = ["bash -c @", "eval @", "/usr/bin/env sh -ec @", "sh <<< @", "find . -exec sh -c @ \\;", "trap @ EXIT"];
const wrapping = fc.oneof(
  fc.constantFrom(...prefixes).map((prefix) => (inner: string) => `${prefix}sh -c ${quote(inner)}`),
  fc.constantFrom(...frames).map((frame) => (inner: string) => frame.replace("@", () => inner)),
  fc.constantFrom(...runners).map((runner) => (inner: string) => runner.replace("@", () => quote(inner))),
);

test("no way of wrapping a denied command gets it through, and the same wrapping passes a harmless one", async () => {
  const { scope } = freshScope({}, { ...anything, deny: ["Bash(rm *)"] });
  const spelling = fc.constantFrom("@", "/bin/@", '"@"', "\\@", "''@");
  const [wrappers, prefix] = [fc.array(wrapping, { maxLength: 4 }), fc.constantFrom("", ...prefixes)];
  const property = fc.asyncProperty(prefix, spelling, wrappers, async (first, spelled, layers) => {
    for (const [program, verdict] of Object.entries({ rm: "deny", ls: "allow" })) {
      const command = layers.reduce((inner, wrap) => wrap(inner), `${first}${spelled.replace("@", program)} x`);
      expect((await decide([{ kind: "command", command }], scope)).verdict, command).toBe(verdict);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test("nesting past any limit is still denied", () => {
  const deny = [`${"nice ".repeat(100)}rm x`, `${"( ".repeat(3000)}rm x${" )".repeat(3000)}`];
  return expectVerdicts({ ...anything, deny: ["Bash(rm *)"] }, { deny });
});
