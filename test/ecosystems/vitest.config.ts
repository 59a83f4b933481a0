import { defineConfig } from "vitest/config";

// Run by `npm run test:ecosystems`, which installs the tools.
export default defineConfig({
  test: {
    include: ["test/ecosystems/*.test.ts"],
    testTimeout: 600_000,
    hookTimeout: 600_000,
    reporters: "verbose",
  },
});
