import { defineConfig } from "vitest/config";

/** The tests that import the source, and so need no build, no server and no child process. */
export default defineConfig({
  test: {
    include: [
      "test/layout.test.ts",
      "test/adapters/units.test.ts",
      "test/call/*.test.ts",
      "test/compat/{changes,docs}.test.ts",
      "test/fleet/sunset.test.ts",
      "test/formats/{golden,render,respond}.test.ts",
      "test/history/runner.test.ts",
      "test/import/{history,tool-list,typebox}.test.ts",
      "test/schema/{normalise,specification,validators,view}.test.ts",
      "test/toolbox/table.test.ts",
    ],
    setupFiles: ["test/support/setup.ts"],
    isolate: false,
    testTimeout: 60_000,
  },
});
