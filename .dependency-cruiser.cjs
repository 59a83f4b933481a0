/** From the top down. A folder may import from those below it, and never from those above. */
const LAYERS = [
  "cli/",
  "server/",
  "eval/",
  "index\\.ts",
  "open\\.ts",
  "issues/",
  "forge/",
  "runtime/",
  "api\\.ts",
  "protocols/",
  "acceptance/",
  "runners/",
  "tools/",
  "workspace/",
  "config/",
  "people/",
  "kernel/",
  "store/",
  "types/",
];

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) => ({
      name: `nothing-above-${layer.replace(/\W.*/, "")}`,
      severity: "error",
      from: { path: `^src/${layer}` },
      to: { path: `^src/(${LAYERS.slice(0, index + 1).join("|")})` },
    })),
    { name: "no-cycle", severity: "error", from: { path: "^(src|web)/" }, to: { circular: true } },
    {
      name: "every-folder-is-a-layer",
      severity: "error",
      from: { path: "^src/", pathNot: `^src/(${LAYERS.join("|")})` },
      to: {},
    },
    {
      name: "web-talks-only-to-the-api",
      severity: "error",
      from: { path: "^web/" },
      to: { path: "^src/", dependencyTypesNot: ["type-only"] },
    },
  ],
  options: {
    exclude: "\\.test\\.tsx?$",
    doNotFollow: "node_modules",
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
  },
};
