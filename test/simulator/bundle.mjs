import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "rolldown";

const HERE = fileURLToPath(new URL(".", import.meta.url));
const [SRC, CACHE] = [join(HERE, "../../src/"), join(HERE, "../../.cache")];

/** Every module that the simulator replaces, wholly or in part. All the rest of `src` runs as it is. */
const STAND_INS = {
  "node:fs": "fs",
  "node:fs/promises": "fs",
  "node:crypto": "crypto",
  "node:os": "os",
  "node:timers/promises": "timers",
  "acceptance/baseline.ts": "checks",
  "acceptance/dependencies.ts": "dependencies",
  "acceptance/discovery/discover.ts": "checks",
  "config/load-settings.ts": "settings",
  "config/project.ts": "settings",
  "runtime/mailbox.ts": "mailbox",
  "store/open.ts": "store",
  "types/lock.ts": "lock",
  "workspace/git/branch-names.ts": "repository",
  "workspace/git/repository.ts": "repository",
  "workspace/memory.ts": "memory",
  "workspace/process.ts": "processes",
  "workspace/sandbox/sandbox.ts": "processes",
  "workspace/sites/liveness.ts": "liveness",
  "workspace/snapshots/snapshots.ts": "snapshots",
  "workspace/worktree/apart.ts": "repository",
  "workspace/worktree/job-branch.ts": "job-branch",
};

const standIns = {
  name: "stand-ins",
  async resolveId(source, importer) {
    const isPackage = !source.startsWith(".") && !isAbsolute(source);
    const id = isPackage ? source : (await this.resolve(source, importer))?.id.replace(SRC, "");
    if (importer?.startsWith(SRC) && STAND_INS[id]) return join(HERE, "stand-ins", `${STAND_INS[id]}.ts`);
    return isPackage ? { id, external: true, moduleSideEffects: false } : null;
  },
};

function planting({ file, find, put }) {
  const source = readFileSync(join(SRC, file), "utf8");
  if (source.split(find).length !== 2) throw new Error(`src/${file} no longer has this exactly once: ${find}`);
  return { name: "plant", load: (id) => (id === join(SRC, file) ? source.replace(find, () => put) : null) };
}

/**
 * Builds Muster and the simulator into one module, and loads it. With no import left to wait for, nothing but the
 * seed decides what runs when. `plant` changes one piece of text in that copy.
 */
export async function loadSimulator(plant) {
  const file = join(CACHE, `simulator-${process.pid}.mjs`);
  mkdirSync(CACHE, { recursive: true });
  await build({
    input: join(HERE, "simulator.ts"),
    platform: "node",
    plugins: [standIns, ...(plant ? [planting(plant)] : [])],
    // What the stand-ins leave out is undefined, so that using it fails.
    shimMissingExports: true,
    transform: { target: "node20" },
    logLevel: "silent",
    output: { file, codeSplitting: false },
  });
  try {
    return await import(pathToFileURL(file));
  } finally {
    rmSync(file);
  }
}
