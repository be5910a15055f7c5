import { configDefaults, defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts", "generated/**/*.test.ts"],
    exclude: [...configDefaults.exclude, "test/corpus/**", "test/package/**"],
    setupFiles: ["test/support/setup.ts"],
    // Many tests run gen, tsc or a server in a real process.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    server: { deps: { external: [/\/dist\//] } },
  },
});
