// Replaces the program's entry with a bundle. Loading hundreds of small modules took most of a short command's time.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { build } from "rolldown";
import { transformSync } from "rolldown/utils";

/** What `muster status` needs, and what every job loads. All other packages are loaded as they are installed. */
const INLINED = ["commander", "ignore", "image-dimensions", "js-yaml", "kysely", "zod"];

const isExternal = (id) => !id.startsWith(".") && !isAbsolute(id) && !INLINED.includes(id.split("/")[0]);

/** A module finds its neighbours from where `tsc` has put it. */
const ownPlace = {
  name: "own-place",
  transform: {
    filter: { code: "import.meta.url" },
    handler(code, id) {
      const place = JSON.stringify(`../${relative("src", id).replace(/\.tsx?$/, ".js")}`);
      const moved = transformSync(id, code, { define: { "import.meta.url": "OWN_URL" } }).code;
      return `const OWN_URL = new URL(${place}, import.meta.url).href;\n${moved}`;
    },
  },
};

rmSync("dist/bundle", { recursive: true, force: true });
await build({
  input: "src/cli/main.ts",
  platform: "node",
  external: isExternal,
  plugins: [ownPlace],
  transform: { target: "node20" },
  preserveEntrySignatures: false,
  output: {
    dir: "dist",
    entryFileNames: "cli/main.js",
    chunkFileNames: "bundle/[name]-[hash].js",
    comments: false,
    minify: { mangle: false, compress: false },
    codeSplitting: {
      groups: [
        { name: "program", tags: ["$initial"], test: (id) => !id.endsWith("cli/main.ts"), priority: 1 },
        { name: "store", test: /src\/(index|open|runtime\/(host|muster|job))\.ts$/ },
      ],
    },
  },
});

const notices = INLINED.map((name) => {
  const folder = join("node_modules", name);
  const licence = readdirSync(folder).find((file) => /^license/i.test(file));
  return `${name}\n\n${readFileSync(join(folder, licence), "utf8")}`;
});
writeFileSync("dist/bundle/LICENSES.txt", notices.join("\n\n"));
