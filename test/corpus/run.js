// npm run corpus -- <folder> [test file filters]
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const [folder, ...filters] = process.argv.slice(2);
if (folder === undefined || !existsSync(join(folder, "histories"))) {
  console.error("Usage: npm run corpus -- <folder with histories/, calls/ and pairs/>");
  process.exit(2);
}

const vitest = join(import.meta.dirname, "../../node_modules/vitest/vitest.mjs");
const config = join(import.meta.dirname, "vitest.config.ts");
const { status } = spawnSync(process.execPath, [vitest, "run", "-c", config, ...filters], {
  stdio: "inherit",
  env: { ...process.env, TOOLPIN_CORPUS: resolve(folder) },
});
process.exit(status ?? 1);
