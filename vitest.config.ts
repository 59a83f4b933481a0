import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.{ts,tsx}", "test/*.test.ts", "test/frozen/*.test.ts"],
    // Tests spend much of their time waiting for other processes, so no core is kept free.
    maxWorkers: availableParallelism(),
    // Tests start real processes, which a busy machine slows down many times over.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
