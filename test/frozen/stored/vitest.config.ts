import { defineConfig } from "vitest/config";

// Run once for a release: npx vitest run -c test/frozen/stored/vitest.config.ts
// The files of a version that is out are never made again.
export default defineConfig({
  test: { include: ["test/frozen/stored/record.ts"], testTimeout: 120_000, hookTimeout: 120_000 },
});
