import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cliProject, member } from "./support/cli.js";
import { putFiles } from "./support/folders.js";
import { bash, call, complete, write } from "./support/model.js";

const SECRETS = { GITHUB_TOKEN: "dummy-forge-4711", SHOP_SECRET: "dummy-shop-4711", OPENAI_API_KEY: "dummy-key-4711" };
const HAS_TOKEN = `echo "forge=\${GITHUB_TOKEN:-none} shop=$SHOP_SECRET"`;

async function project(...given: Parameters<typeof cliProject>) {
  const world = await cliProject(...given);
  Object.assign(world.env, SECRETS);
  return { ...world, told: (index: number) => world.model.of("lead")[index]?.text ?? "" };
}

test("a person's check and hook have the tokens, an agent's command and check do not, and no record does", async () => {
  const hook = `${HAS_TOKEN} >&2; exit 1`;
  const world = await project(
    {
      lead: [
        bash(`${HAS_TOKEN}; seq 3000`),
        bash(HAS_TOKEN),
        write("a"),
        complete("Done.", [], { checks: [`${HAS_TOKEN};`] }),
      ],
    },
    { settings: { hooks: { TaskCompleted: [hook] } } },
  );
  await world.exits(0, "run", `Use ${SECRETS.SHOP_SECRET}.`, "--check", HAS_TOKEN, "--approve", "all");

  expect(world.told(2)).toContain("forge=none shop=[redacted]");
  const saved = /the rest: (\S+\.txt)/.exec(world.told(1))?.[1] ?? "";
  expect(readFileSync(saved, "utf8")).toMatch(/^forge=none shop=\[redacted\]\n/);
  expect((await world.status()).tasks[0]?.deliveries[0]?.checks.map(({ output }) => output)).toEqual([
    "forge=[redacted] shop=[redacted]\n",
    "forge=none shop=[redacted]\n",
  ]);
  const log = (await world.exits(0, "logs", "--full")).stdout;
  expect(log).toContain("(exit code 1). forge=[redacted]");
  expect(world.told(3) + log + (await world.exits(0, "export")).stdout).not.toContain("-4711");
});

test("a repository's env.pass counts only once it is trusted", async () => {
  const world = await project(
    { lead: ({ step }) => [bash(HAS_TOKEN), complete("Done.")][step] },
    { files: { "muster.yaml": "env: { pass: [GITHUB_TOKEN] }\n" } },
  );
  expect((await world.exits(0, "run", "Look.", "--approve", "all")).stdout).toContain("left out: env.pass");
  await world.exits(0, "trust");
  await world.exits(0, "run", "Look.", "--approve", "all");
  expect([1, 3].map((index) => /forge=(none|\[redacted\])/.exec(world.told(index))?.[1])).toEqual([
    "none",
    "[redacted]",
  ]);
});

test("a program that does a task gets model keys and no forge token, and what it prints is masked", async () => {
  const world = await project();
  const command = JSON.stringify(["sh", "-c", `${HAS_TOKEN} key=$OPENAI_API_KEY`]);
  putFiles(world.home, {
    "agents/tool.md": `---\nname: tool\ndescription: A.\nrunner: command\ncommand: ${command}\n---\n`,
  });
  await world.exits(0, "run", ...world.plan({ members: [member("a", { profile: "tool" })] }));
  expect((await world.status()).tasks[1]?.deliveries[0]?.summary).toBe("forge=none shop=[redacted] key=[redacted]");
  expect((await world.exits(0, "logs", "--json")).stdout).not.toContain("-4711");
});

test("a member reads a file that holds a secret and writes it back, and the secret stays", async () => {
  const lead = [call("read", { path: "a.ini" }), write("a.ini", "port=2\nshop=[redacted]\n"), complete("Done.")];
  const world = await project({ lead }, { files: { "a.ini": `port=1\nshop=${SECRETS.SHOP_SECRET}\n` } });
  await world.exits(0, "run", "Change the port.");
  expect(world.told(1)).toContain("shop=[redacted]");
  expect(world.read("a.ini")).toBe(`port=2\nshop=${SECRETS.SHOP_SECRET}\n`);
  expect(world.told(2) + (await world.exits(0, "export")).stdout).not.toContain("-4711");
});
