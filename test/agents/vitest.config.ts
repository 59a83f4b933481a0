import { defineConfig } from "vitest/config";

// Run by `npm run test:agents`, which installs the agents and takes the network away.
export default defineConfig({
  test: {
    include: ["test/agents/*.test.ts"],
    testTimeout: 420_000,
    hookTimeout: 60_000,
    maxWorkers: 1,
    reporters: "verbose",
  },
});
