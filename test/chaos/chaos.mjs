import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { startVitest } from "vitest/node";

const { values } = parseArgs({ options: { short: { type: "boolean" }, only: { type: "string" } } });

await startVitest("test", [], {
  config: false,
  root: fileURLToPath(new URL(".", import.meta.url)),
  watch: false,
  reporters: ["verbose"],
  testNamePattern: values.only,
  testTimeout: 30 * 60_000,
  hookTimeout: 120_000,
  provide: { short: values.short === true },
});
