// toolpin installs beside the last two majors of each peer, and an integration checks its own.
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { runStateCases } from "../deploys/agents-cases.js";
import { home, must, pack } from "./installed.js";
import { MCP_APPS } from "./mcp-apps.js";

/** Before 1.0, each minor is a major. MCP's client and server have had one major under their names. */
const PEERS = {
  "@langchain/core": ["1", "0.3"],
  "@langchain/langgraph": ["1", "0.4"],
  "@modelcontextprotocol/client": ["2", "2"],
  "@modelcontextprotocol/sdk": ["1", "0.7"],
  "@modelcontextprotocol/server": ["2", "2"],
  "@openai/agents": ["0.20", "0.14"],
  "@opentelemetry/api": ["1", "1.3"],
  "@sinclair/typebox": ["0.34", "0.33"],
  ai: ["7", "6"],
  libsql: ["0.5", "0.4"],
  redis: ["6", "5"],
  zod: ["4", "4"],
};

let tarball;
beforeAll(async () => {
  tarball = await pack();
});

/** The application's own packages are there first, and npm may not move them. */
async function appWith(name, packages) {
  const app = join(home, name);
  fs.mkdirSync(app);
  await must(`npm init -y && npm install --save-exact ${packages.join(" ")}`, app);
  await must(`npm install --strict-peer-deps ${JSON.stringify(tarball)}`, app);
  return app;
}

async function evaluate(app, code) {
  const caught = `try { ${code} } catch (error) { console.log(error.message); }`;
  fs.writeFileSync(join(app, "try.mjs"), caught);
  return (await must("node try.mjs", app)).trim();
}

const column = (index) => Object.entries(PEERS).map(([name, all]) => `${name}@${all[index]}`);

test("it installs beside the newest major of every peer", async () => {
  const app = await appWith("newest", column(0));
  const { peerDependencies } = JSON.parse(
    fs.readFileSync(join(app, "node_modules/toolpin/package.json"), "utf8"),
  );
  expect(Object.keys(PEERS)).toEqual(Object.keys(peerDependencies));
});

test("beside the majors before, TypeBox, SQLite, Redis and OpenTelemetry work", async () => {
  const app = await appWith("previous", column(1));
  await must("npx toolpin init", app);
  fs.writeFileSync(
    join(app, "definitions/create_ticket/tool.ts"),
    `import { Type } from "@sinclair/typebox";
    import { defineTool } from "toolpin";
    export default defineTool({
      name: "create_ticket",
      description: "Opens a ticket.",
      input: Type.Object({ title: Type.String(), tags: Type.Optional(Type.Array(Type.String())) }),
    });`,
  );
  expect(await must("npx toolpin publish", app)).toContain("create_ticket@1");
  const printed = await evaluate(
    app,
    `const store = (await import("toolpin/sqlite")).sqliteStore("fleet.db");
    await store.writeRouting({ revision: 1, text: "{}" }, 0);
    console.log((await store.readRouting()).text);
    await store.close();
    console.log(typeof (await import("toolpin/redis")).redisStore("redis://127.0.0.1:1").write);
    console.log(typeof (await import("toolpin/otel")).openTelemetry().trace);`,
  );
  expect(printed.split("\n")).toEqual(["{}", "function", "function"]);
});

test("beside a peer that is too old it installs, and only using that integration fails", async () => {
  const app = await appWith("old", ["redis@4", "@opentelemetry/api@0.21", "ai@5"]);
  expect(await must("npx toolpin init && npm run gen", app)).toContain("in generated/");
  expect(
    await evaluate(app, `(await import("toolpin/redis")).redisStore("redis://127.0.0.1:1");`),
  ).toContain("redisStore needs redis 5 or later");
  expect(await evaluate(app, `(await import("toolpin/otel")).openTelemetry();`)).toContain(
    "openTelemetry needs @opentelemetry/api 1.3 or later",
  );
});

test("beside ai 5 and @langchain/core 0.3, each integration names the version that it needs", async () => {
  const app = await appWith("frameworks", ["ai@5", "@langchain/core@0.3"]);
  expect(await evaluate(app, `(await import("toolpin/ai")).toTools({});`)).toContain(
    "toolpin/ai needs ai 6.0.260 or later",
  );
  expect(await evaluate(app, `(await import("toolpin/langchain")).toTools({});`)).toContain(
    "toolpin/langchain needs @langchain/core 1.0.0 or later",
  );
});

// From 0.15 on the SDK asks for Node 22, so the rest of the suite runs an earlier one.
describe.each(["stable", "suffix"])("with the newest OpenAI Agents SDK", (scheme) => {
  let sdk;
  beforeAll(async () => {
    const app = await appWith(`agents-${scheme}`, [`@openai/agents@${PEERS["@openai/agents"][0]}`]);
    fs.writeFileSync(join(app, "sdk.mjs"), 'export * from "@openai/agents";');
    sdk = pathToFileURL(join(app, "sdk.mjs")).href;
  });
  runStateCases(scheme, () => sdk);
});

test.each(Object.entries(MCP_APPS))(
  "serve works with %s alone",
  async (name, { packages, code }) => {
    const app = await appWith(name, [
      ...packages,
      "@sinclair/typebox",
      "typescript",
      "@types/node",
    ]);
    await must("npm pkg set type=module && npx toolpin init && npm run gen", app);
    fs.writeFileSync(join(app, "main.ts"), code);
    const flags = "--ignoreConfig --strict --skipLibCheck --module nodenext --types node";
    await must(`npx tsc ${flags} --rootDir . --outDir out main.ts`, app);
    expect(await must("node out/main.js", app)).toContain("listed create_ticket own, called 1");
  },
);
