import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/../..`,
    include: ["test/corpus/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    // The suite prints its figures.
    disableConsoleIntercept: true,
    testTimeout: 900_000,
    hookTimeout: 900_000,
    server: { deps: { external: [/\/dist\//] } },
  },
});
