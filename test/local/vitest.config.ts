import { defineConfig } from "vitest/config";

export default defineConfig({
  // One thread reads a briefing in about a minute.
  test: { include: ["test/local/*.test.ts"], testTimeout: 900_000, hookTimeout: 120_000, reporters: "verbose" },
});
