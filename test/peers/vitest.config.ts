import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: `${import.meta.dirname}/../..`,
    include: ["test/peers/*.peers.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Much of the time goes on waiting for servers.
    maxWorkers: 4,
    testTimeout: 300_000,
    hookTimeout: 300_000,
  },
});
