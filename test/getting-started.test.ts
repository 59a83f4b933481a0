import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { blocksIn } from "./manual/pages.js";
import { PROGRAM } from "./support/cli.js";
import { freshProject, putFiles } from "./support/folders.js";
import { startGitHub } from "./support/forges/github.js";
import { call, complete, inOrder, startModel, write } from "./support/model.js";

const PAGE = ["docs/getting-started.md"];
const edit = (old_text: string, new_text: string) => call("edit", { path: "greet.js", old_text, new_text });

test("the first quarter of an hour goes as its page says", async () => {
  const model = await startModel({
    lead: inOrder(
      "It greets people.",
      edit("export", 'export const farewell = () => "Bye";\nexport'),
      "I have added farewell.",
      edit("(name)", '(name = "world")'),
      complete("It greets the world.", [], { title: "Greet the world by default" }),
      write("README.md", "Call greet.\n"),
      complete("It has a README.", [], { title: "Add a README" }),
    ),
  });
  onTestFinished(() => model.close());
  const forge = await startGitHub();
  const { top, env: fresh } = freshProject();
  const { HOME, LANG } = fresh;
  const env = { HOME, LANG, PATH: `${top}/bin:${fresh.PATH}`, TMPDIR: top, XDG_DATA_HOME: join(top, "data") };

  // These stand for the installed program, the provider, GitHub, and the person's own way of signing in to git.
  const settings = {
    providers: { anthropic: { api: "openai-chat", baseUrl: model.url } },
    forges: { [forge.host]: { api: "github", baseUrl: forge.baseUrl, tokenEnv: "GH_TOKEN" } },
  };
  putFiles(top, {
    "bin/muster": `#!/bin/sh\nexec "${process.execPath}" "${PROGRAM}" "$@"\n`,
    "data/muster/config.yaml": JSON.stringify(settings),
  });
  chmodSync(join(top, "bin/muster"), 0o755);
  const signedIn = `git -c "http.extraHeader=Authorization: Basic ${btoa(`author:${forge.tokens.author}`)}" push`;

  // scripts/test-install.sh tries the installation, which takes minutes.
  const [install, ...steps] = blocksIn(PAGE, "sh").map(({ value }) => value);
  expect(install).toContain("npm pack");
  const script = steps
    .join("\n")
    // With no terminal, a conversation reads what would be typed.
    .replace(/^muster$/m, `muster chat <<'END'\n${blocksIn(PAGE, "text")[0]?.value}\nEND`)
    .replace("https://github.com/YOUR_NAME/greeter.git", forge.cloneUrl)
    .replace("git push", signedIn)
    .replace("YOUR_TOKEN", forge.tokens.author);
  expect(script).not.toContain("github.com");
  const { stdout } = await promisify(execFile)("bash", ["-ec", `${script}\ngit status --short --branch`], {
    cwd: HOME,
    env,
  });

  expect(model.requests.map(({ headers }) => headers.authorization)).toEqual(Array(7).fill("Bearer YOUR_KEY"));
  expect(stdout).toContain('+export const farewell = () => "Bye";');
  expect(stdout).toMatch(/Turn 2 .* ✓ npm test/);
  expect(stdout.trimEnd().split("\n").at(-1)).toBe("## main...origin/main");
  expect(readFileSync(join(HOME, "greeter/muster.yaml"), "utf8")).toContain("npm test");
  expect(await forge.file("main", "greet.js")).toMatch(/^export const greet = \(name = "world"\)/);
  const pulls = await forge.pulls();
  expect(pulls).toMatchObject([{ state: "open", title: "Add a README", base: "main", draft: false }]);
  expect(await forge.file(pulls[0]?.branch ?? "", "README.md")).toBe("Call greet.\n");
});
