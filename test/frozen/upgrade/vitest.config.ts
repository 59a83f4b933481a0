import { defineConfig } from "vitest/config";

// Run once for a release, with a built checkout of it:
// RELEASE=/path/to/checkout npx vitest run -c test/frozen/upgrade/vitest.config.ts
export default defineConfig({
  test: { include: ["test/frozen/upgrade/record.ts"], testTimeout: 300_000, hookTimeout: 120_000 },
});
