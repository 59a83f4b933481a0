import { readdirSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { putFiles } from "../../../test/support/folders.js";
import { hasProgram } from "../../../test/support/needs.js";
import { freshScope, sh, succeeding } from "../../../test/support/scope.js";
import { openCaches } from "./caches.js";

const DOWNLOADS = {
  ".cargo/registry/index": "person\n",
  ".cargo/credentials.toml": "SECRET",
  ".cache/ms-playwright/chrome": "browser\n",
  ".m2/repository/a/a.jar": "jar\n",
};

describe.runIf(hasProgram("bwrap"))("the person's package caches", () => {
  function withDownloads() {
    const made = freshScope();
    putFiles(made.env.HOME, DOWNLOADS);
    return made;
  }

  test("are read where they are, and what a command adds stays with the project", async () => {
    const { scope, env, home } = withDownloads();
    const script =
      "cd; echo newer > .cargo/registry/index; echo crate > .cargo/registry/new; rm -r .m2/repository/a; mkdir .m2/repository/a";
    expect(await sh(scope, script)).toMatchObject({ exitCode: 0, output: "" });
    for (const [path, content] of Object.entries(DOWNLOADS))
      expect(readFileSync(join(env.HOME, path), "utf8")).toBe(content);
    expect(readdirSync(join(env.HOME, ".cargo/registry"))).toEqual(["index"]);

    const look = "cd; cat .cargo/registry/* .cache/ms-playwright/chrome .m2/repository/a/a.jar";
    expect((await sh({ ...scope, scratch: `${scope.scratch}2` }, look)).output).toBe("newer\ncrate\nbrowser\njar\n");
    expect((await sh({ ...scope, cache: join(home, "other") }, look)).output).toBe("person\nbrowser\njar\n");
  });

  test("keep no program or setting that a command puts there, and show no credential", async () => {
    const { scope } = withDownloads();
    await sh(
      scope,
      `mkdir ~/.cargo/bin; touch ~/.cargo/{bin/cargo,config.toml} ${scope.cache}/layers/cargo/config.toml`,
    );
    const looks = ["ls ~/.cargo/bin", "cat ~/.cargo/config.toml", "cat ~/.cargo/credentials.toml"];
    expect(await succeeding(scope, looks)).toEqual([]);
  });

  test("win again once the person has fetched a file anew", async () => {
    const { scope, env } = withDownloads();
    await sh(scope, "echo project > ~/.cargo/registry/index");
    const later = new Date(Date.now() + 3_600_000);
    utimesSync(join(env.HOME, ".cargo/registry/index"), later, later);
    using _ = vi.spyOn(Date, "now").mockReturnValue(later.getTime());
    expect((await sh(scope, "cat ~/.cargo/registry/index")).output).toBe("person\n");
  });

  test("are replaced by the project's own where the person has none", async () => {
    const { scope } = freshScope();
    const writes = ["XDG_CACHE_HOME", "CARGO_HOME", "GOPATH/pkg", "npm_config_cache"].map((name) => `touch $${name}/a`);
    expect(await succeeding(scope, writes)).toEqual(writes);
  });

  test("with no overlay, are read-only until a command has the network", async () => {
    const { scope, env } = withDownloads();
    const offline = await openCaches(scope, { network: false, hidden: [] }, "");
    expect(offline.readable).toEqual([".cargo", ".m2/repository"].map((name) => join(env.HOME, name)));
    expect(readdirSync(join(offline.variables.XDG_CACHE_HOME, "ms-playwright"))).toEqual(["chrome"]);
    const online = await openCaches(scope, { network: true, hidden: [] }, "");
    expect([online.readable, online.variables.CARGO_HOME]).toEqual([[], join(scope.cache, "cargo")]);
  });
});
