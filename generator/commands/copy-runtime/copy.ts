// A copy of this package for production: the runtime's JavaScript, which needs no other package.
import { copyFileSync, lstatSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { filesUnder } from "../../support/files.js";
import { inputError } from "../../support/problem.js";

type Manifest = Record<string, unknown> & { exports: Record<string, string> };

/**
 * Takes the CLI's place. With no such file, `npx toolpin` and `npm run gen` would fail without
 * saying why.
 */
const CLI_NOTICE = `#!/usr/bin/env node
console.error("This copy of toolpin holds only the runtime, so it cannot run commands.");
console.error("Run them in a checkout of the project, with its dev dependencies installed.");
process.exitCode = 2;
`;

/** Writes `node_modules/toolpin` under `folder`, and returns its path and its size. */
export function copyRuntime(folder: string): { path: string; bytes: number } {
  const path = join(folder, "node_modules/toolpin");
  const cli = join(folder, "node_modules/.bin/toolpin");
  for (const file of [path, cli]) {
    // Unlike `existsSync`, this also sees a link whose target is gone.
    if (lstatSync(file, { throwIfNoEntry: false }) === undefined) continue;
    throw inputError({
      code: "bad-usage",
      file,
      message: "This exists already, and copy-runtime replaces nothing.",
      remedy: "Name a folder that has no toolpin in it, such as a new one.",
    });
  }

  const require = createRequire(import.meta.url);
  const home = dirname(require.resolve("toolpin/package.json"));
  const files = ["LICENSE", ...filesUnder(home, "dist/runtime")].filter(
    (file) => !file.endsWith(".d.ts"),
  );
  for (const file of files) {
    mkdirSync(dirname(join(path, file)), { recursive: true });
    copyFileSync(join(home, file), join(path, file));
  }
  const manifest = runtimeManifest(require("toolpin/package.json"));
  writeFileSync(join(path, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  mkdirSync(dirname(cli), { recursive: true });
  writeFileSync(cli, CLI_NOTICE, { mode: 0o755 });

  const sizes = [...files, "package.json"].map((file) => statSync(join(path, file)).size);
  return { path, bytes: sizes.reduce((sum, size) => sum + size) };
}

function runtimeManifest(manifest: Manifest): Manifest {
  const { name, version, license, type, sideEffects, engines } = manifest;
  const exports = Object.entries(manifest.exports).filter(
    ([, file]) => !file.startsWith("./dist/generator/"),
  );
  return {
    name,
    version,
    license,
    type,
    sideEffects,
    engines,
    exports: Object.fromEntries(exports),
  };
}
