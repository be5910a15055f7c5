// Whatever the official conformance suite passes against a server, it passes through the proxy.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bin, run, Scratch } from "../support/scratch.js";
import { adopt, here } from "./support.js";

const node22 = parseInt(process.versions.node) >= 22 ? process.execPath : here(".node/bin/node");

const children = [];
afterAll(() => children.forEach((child) => child.kill()));

/** Starts a server, and resolves to the address that it prints. */
function start(args: string[], cwd?: string) {
  const child = spawn(process.execPath, args, { cwd, stdio: ["ignore", "ignore", "pipe"] });
  children.push(child);
  return new Promise<string>((resolve, reject) => {
    let stderr = "";
    child.on("exit", () => reject(new Error(`The server stopped. It wrote:\n${stderr}`)));
    child.stderr.on("data", (chunk) => {
      stderr += chunk;
      const address = /http:\/\/127\.0\.0\.1:\d+\/mcp/.exec(stderr);
      if (address) resolve(address[0]);
    });
  });
}

let direct: string;
let proxy: string;
beforeAll(async () => {
  direct = await start([here("servers/conformance.js")]);
  const project = await adopt("--url", direct);
  proxy = await start([bin, "proxy", "--url", direct, "--port", "0"], project.root);
  expect(proxy).not.toBe(direct);
});

/** The checks of each scenario, by its name. */
async function runSuite(suite: string, url: string, flags: string[]) {
  const folder = new Scratch();
  const script = here(`node_modules/${suite}/dist/index.js`);
  const args = [script, "server", "--url", url, "--suite", "all", "-o", "results", ...flags];
  const { output } = await run(node22, args, folder.root);
  if (!folder.exists("results")) throw new Error(`The suite did not run:\n${output.slice(-2000)}`);
  return Object.fromEntries(
    readdirSync(folder.path("results"))
      .filter((name) => folder.exists(`results/${name}/checks.json`))
      .map((name) => [
        name.replace(/^server-|-\d{4}-\d\d-\d\dT.*/g, ""),
        JSON.parse(folder.read(`results/${name}/checks.json`)),
      ]),
  );
}

const withStatus = (checks, status) => checks.filter((check) => check.status === status);
const passing = (scenarios) =>
  Object.keys(scenarios).filter(
    (name) =>
      withStatus(scenarios[name], "SUCCESS").length > 0 &&
      withStatus(scenarios[name], "FAILURE").length === 0,
  );

// Only the suite's prerelease knows 2026-07-28.
test.each([
  { suite: "@modelcontextprotocol/conformance", revision: "2025-11-25", atLeast: 31 },
  { suite: "conformance-next", revision: "2025-11-25", atLeast: 33 },
  { suite: "conformance-next", revision: "2026-07-28", atLeast: 40 },
])("$suite on $revision", async ({ suite, revision, atLeast }) => {
  const flags = ["--spec-version", revision];
  const before = await runSuite(suite, direct, flags);
  const after = await runSuite(suite, proxy, flags);
  const counts = `${passing(before).length} pass directly, and ${passing(after).length} through the proxy`;
  process.stderr.write(
    `${suite} on ${revision}: of ${Object.keys(before).length} scenarios, ${counts}.\n`,
  );
  expect(passing(before).length).toBeGreaterThanOrEqual(atLeast);

  // This also holds each passing check of a scenario that fails directly.
  const lost = Object.entries(before).flatMap(([name, checks]) =>
    withStatus(checks, "SUCCESS").flatMap(({ id }) => {
      const same = (after[name] ?? []).filter((check) => check.id === id);
      if (withStatus(same, "SUCCESS").length > 0) return [];
      // The proxy resumes the server's broken stream itself, so the client has nothing to resume.
      if (id === "server-sse-disconnect-resume" && same[0]?.status === "INFO") return [];
      return [`${name}, ${id}: ${same[0]?.errorMessage ?? same[0]?.status ?? "not run"}`];
    }),
  );
  expect(lost).toEqual([]);
  expect(passing(after)).toEqual(expect.arrayContaining(passing(before)));
});
