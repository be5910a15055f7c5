import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/../..`,
    include: ["test/package/**/*.test.ts"],
    // Each file packs the checkout, which builds dist/ again.
    fileParallelism: false,
    // These install from the registry.
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
