// Runs before every test file: nothing that a test does, in any Node process, leaves this machine.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, expect } from "vitest";

const require = createRequire(import.meta.url);
require("./loopback.cjs");

// Not --require, which stops Node in a folder whose package.json is broken.
const preload = `--import ${new URL("loopback.cjs", import.meta.url).href}`;
const { NODE_OPTIONS = "" } = process.env;
if (!NODE_OPTIONS.includes(preload)) process.env.NODE_OPTIONS = `${NODE_OPTIONS} ${preload}`.trim();

// Clients find no key, endpoint or tracing switch of this machine's, and no proxy to pass a request on.
const INHERITED =
  /^(OPENAI|ANTHROPIC|GOOGLE|GEMINI|AWS|AZURE|AI_GATEWAY|LANGCHAIN|LANGSMITH|OTEL)_|^(https?|all)_proxy$/i;
for (const name of Object.keys(process.env)) if (INHERITED.test(name)) delete process.env[name];
process.env.AWS_CONFIG_FILE = devNull;
process.env.AWS_SHARED_CREDENTIALS_FILE = devNull;
process.env.AWS_EC2_METADATA_DISABLED = "true";

const log = join(tmpdir(), `toolpin-refusals-${crypto.randomUUID()}`);
process.env.TOOLPIN_TEST_REFUSALS = log;

function expectNoRefusals() {
  if (!existsSync(log)) return;
  const hosts = new Set(readFileSync(log, "utf8").trim().split("\n"));
  rmSync(log);
  expect.fail(`Refused to connect to ${[...hosts].join(", ")}. Use a server on 127.0.0.1.`);
}

afterEach(expectNoRefusals);
afterAll(expectNoRefusals);
