// The runtime-only copy and the example's generated code, unchanged, on each host's own binary.
// No host opens a socket: requests are handed to the application in its own process.
import * as fs from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { bin, repository } from "../support/scratch.js";
import { home, must } from "./installed.js";

// Not dev dependencies, since an install from git would download them too.
const HOSTS = "bun@1.5.0 deno@2.9.6 workerd@1.20261211.1";
const QUIET = "DO_NOT_TRACK=1 DENO_NO_UPDATE_CHECK=1 DENO_DIR=.deno";

// At this date, and with no flag, a Worker has no `process`, no `node:` module and no `eval`.
const WORKERD = `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (services = [
  (name = "app", worker = (compatibilityDate = "2024-09-01", modules = [(name = "app", esModule = embed "out/app.js")])),
  (name = "client", worker = (compatibilityDate = "2024-09-01", modules = [(name = "client", esModule = embed "out/worker.js")],
    bindings = [(name = "app", service = "app")])),
  (name = "internet", network = (allow = [])),
]);`;

const app = join(home, "app");
const FOLDER = "test/package/hosts";
let onNode;

async function answersOf(command: string) {
  const printed = await must(`${QUIET} ${home}/node_modules/.bin/${command} 2>&1`, app);
  expect(printed).not.toMatch(/uncaught|disallowed/i);
  return JSON.parse(/^\{.*/m.exec(printed)[0]);
}

beforeAll(async () => {
  await must(`npm init -y && ${QUIET} npm install ${HOSTS}`, home);
  await must(`node ${JSON.stringify(bin)} copy-runtime app`, home);
  for (const folder of ["definitions", "generated", FOLDER]) {
    fs.cpSync(join(repository, folder), join(app, folder), { recursive: true });
  }
  const client = `import { printAnswers } from "./${FOLDER}/client.js";`;
  for (const [file, text] of Object.entries({
    "package.json": '{ "type": "module" }',
    "main.ts": `${client} import app from "./${FOLDER}/app.js"; await printAnswers(app);`,
    "worker.ts": `${client} export default { test: (_, env) => printAnswers(env.app) };`,
    "workerd.capnp": WORKERD,
  })) {
    fs.writeFileSync(join(app, file), text);
  }
  // workerd reads no TypeScript and no node_modules, so Wrangler bundles with esbuild, as here.
  await build({
    absWorkingDir: app,
    entryPoints: ["main.ts", "worker.ts", `${FOLDER}/app.ts`],
    entryNames: "[name]",
    outdir: "out",
    bundle: true,
    format: "esm",
  });
  onNode = JSON.parse(await must("node --disallow-code-generation-from-strings out/main.js", app));
});

test("Node gives the right answers", () => {
  expect(onNode).toMatchObject({
    derived: { ok: true, result: { id: "Down" } },
    handWritten: { ok: true, result: { amount: 1999 } },
    badFormat: { ok: false, error: "schema_mismatch" },
    misspelt: { ok: false, hint: expect.stringContaining("orderId") },
    killed: { ok: false, error: "schema_version_killed" },
    listed: { tools: { length: 4 } },
    resumed: { ok: true, result: { id: "Down" }, closed: [true, true] },
    upgraded: { conversation: [{ content: [{ input: { details: "Down" } }] }] },
  });
});

test.each([
  ["Bun", "bun run --no-install main.ts"],
  ["Deno", "deno run --cached-only --no-prompt --sloppy-imports main.ts"],
  ["workerd", "workerd test workerd.capnp client"],
])("%s gives the same answers, and ends by itself", async (_, command) => {
  expect(await answersOf(command)).toEqual(onNode);
});
