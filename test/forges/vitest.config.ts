import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Run by `npm run test:forges`, which installs Gitea and GitHub's description of its API.
export default defineConfig({
  test: {
    include: ["test/forges/*.test.ts"],
    maxWorkers: availableParallelism(),
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
