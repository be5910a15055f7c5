// A tool's life after `removed`. The tests share one project and run in order.
import { McpServer } from "@modelcontextprotocol/server";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { generateText } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { beforeAll, describe, expect, test } from "vitest";
import { toTools } from "../../dist/runtime/integrations/ai.js";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { toMiddleware } from "../../dist/runtime/integrations/langchain.js";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { generate } from "../../generator/commands/gen/generate.js";
import { prune } from "../../generator/commands/prune/prune.js";
import { publish } from "../../generator/commands/publish/publish.js";
import { replay } from "../../generator/commands/replay/replay.js";
import { SCHEMES } from "../../runtime/core/catalog.js";
import { fileOf, published, refused } from "../bump/project.js";
import { checkCodes, codesOf, git } from "../history/project.js";
import { toolSource, type Scratch } from "../support/scratch.js";

const TEXT = 'Use "mail", or ask the user.';
const V1 = "1: { input: Type.Object({ q: Type.String() }) }";
const V2 = '2: { input: Type.Object({ query: Type.String() }), changes: [renamed("q", "query")] }';
const AGENTS = "definitions/agents.ts";
const GONE = { ok: false, error: "unknown_tool", http_status: 410, hint: TEXT };

let project: Scratch;
const runs = [];

async function open(handlers: object = { mail: () => "sent" }, options = {}) {
  return (await project.load()).createToolbox({ handlers, ...options });
}

beforeAll(async () => {
  project = await published({
    "toolpin.config.json": '{ "scheme": "stable" }',
    ".gitignore": "node_modules\n",
    [fileOf("fax")]: toolSource("fax", `versions: { ${V1}, ${V2} }`),
    [fileOf("telex")]: toolSource(
      "telex",
      `replacedBy: { tool: "fax", version: 1 }, versions: { ${V1} }`,
    ),
    [fileOf("mail")]: toolSource("mail", `versions: { ${V1} }`),
    [AGENTS]: "export default { desk: { fax: 2, mail: 1 } };",
  });
  const toolbox = await open({ fax: () => "faxed", mail: () => "sent" });
  for (const scheme of SCHEMES) {
    for (const agent of [undefined, "desk"]) {
      const run = await toolbox.start({ scheme, agent });
      runs.push({ checkpoint: run.checkpoint(), tools: run.tools, names: run.names, scheme });
    }
  }
  await git(project.root, "init", "-q");
  await git(project.root, "add", "-A");
  await git(project.root, "commit", "-qm", "Start");
});

function answersEveryCaller(isPruned: boolean) {
  test("it is in no list, and nor is the tool that it replaced", async () => {
    const toolbox = await open();
    for (const options of [{}, { agent: "desk" }, { pins: { fax: 2, mail: 1 } }])
      expect((await toolbox.start(options)).pins).toEqual({ mail: 1 });
  });

  test.each(SCHEMES)("any call gets the text under %s, whatever routing says", async (scheme) => {
    const toolbox = await open();
    toolbox.setRouting({ fax: { 2: { status: "active" } } });
    const run = await toolbox.start({ scheme });
    const names = ["fax", "telex", ...(scheme === "stable" ? [] : ["fax_v1", "fax_v2"])];
    for (const name of names) {
      for (const args of [
        { q: "x" },
        { schema_version: 2, query: "x" },
        { schema_version: 9 },
        "{",
      ]) {
        const call = { name, arguments: args };
        expect(await toolbox.dispatch(call, { scheme })).toMatchObject(GONE);
        expect(toolbox.prepare(call, { scheme, agent: "desk" })).toMatchObject(GONE);
        expect(await run.dispatch(call)).toMatchObject(GONE);
      }
    }
  });

  test("runs that were shown it resume, and their other tools work", async () => {
    const toolbox = await open();
    for (const { checkpoint, tools, names, scheme } of runs) {
      const run = await toolbox.resume(checkpoint);
      expect(run.tools).toEqual(isPruned ? tools.slice(1) : tools);
      expect(await run.dispatch({ name: names.fax, arguments: {} })).toMatchObject(GONE);
      const args = { q: "x", ...(scheme === "tagged" && { schema_version: 1 }) };
      expect(await run.dispatch({ name: names.mail, arguments: args })).toMatchObject({ ok: true });
    }
  });

  test("over HTTP and MCP", async () => {
    const toolbox = await open();
    const body = JSON.stringify({ name: "fax", arguments: {} });
    const headers = { "content-type": "application/json" };
    const request = new Request("http://localhost/tools", { method: "POST", body, headers });
    const response = await createHandler(toolbox)(request);
    expect([response.status, await response.json()]).toMatchObject([410, GONE]);

    const info = { name: "test", version: "1" };
    const [server, client] = [new McpServer(info), new Client(info)];
    serve(server, toolbox);
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    expect((await client.listTools()).tools).toMatchObject([{ name: "mail" }]);
    const result = await client.callTool({ name: "fax", arguments: {} });
    expect(result).toMatchObject({ isError: true });
    expect(JSON.stringify(result)).toContain("or ask the user.");
    await client.close();
  });

  test("in the AI SDK and in LangChain", async () => {
    const toolbox = await open();
    const run = await toolbox.start();
    const model = new MockLanguageModelV3({
      doGenerate: async () => ({
        content: [{ type: "tool-call", toolCallId: "c", toolName: "fax", input: "{}" }],
        finishReason: { unified: "tool-calls" },
        usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } },
        warnings: [],
      }),
    });
    const tools = toTools(run, { olderNames: toolbox });
    const { content } = await generateText({ model, tools, prompt: "Go." });
    expect(content.at(-1).error.cause).toMatchObject(GONE);

    const toolCall = { type: "tool_call", id: "c", name: "fax", args: {} };
    const { wrapToolCall } = toMiddleware(run, { olderNames: toolbox });
    const message = await wrapToolCall({ toolCall }, ({ tool }) => tool.invoke(toolCall));
    expect(message.artifact).toMatchObject(GONE);
  });

  test("history passes the gate, and the types ask for no handler", async () => {
    expect(await checkCodes(project.root, { against: "HEAD" })).toEqual([]);
    project.write(
      "app.ts",
      'import { createToolbox } from "./generated/index.js";\ncreateToolbox({ handlers: { mail: () => "sent" } });',
    );
    expect(await project.tsc({ noUnusedLocals: false })).toEqual([]);
  });
}

describe("once it is removed", () => {
  beforeAll(async () => {
    project.edit(fileOf("fax"), "versions:", `removed: ${JSON.stringify(TEXT)}, versions:`);
    await publish(project.root);
  });
  answersEveryCaller(false);

  test("a call is reported in the version that it was sent in", async () => {
    const events = [];
    const toolbox = await open(undefined, { onEvent: (event) => void events.push(event) });
    await toolbox.dispatch({ name: "fax", arguments: { schema_version: 2, query: "x" } });
    expect(events).toMatchObject([{ tool: "fax", schema_version: 2, error: "unknown_tool" }]);
  });

  test("its changelog says so, and its recorded calls are still checked", async () => {
    expect(project.read("generated/fax/CHANGELOG.md")).toContain(`## Removed (breaking)`);
    project.write("calls.jsonl", '{ "name": "fax", "arguments": { "q": "x" } }\n');
    const report = await replay(project.root, [project.path("calls.jsonl")], { maxFailures: 1 });
    expect(report).toMatchObject({ calls: 1, failures: [] });
  });

  test("prune waits for the pin and for the tool that it replaced", async () => {
    const whole = () => prune(project.root, { tool: "fax", through: 2 });
    expect(codesOf(await refused(project, whole))).toEqual(["version-in-chain", "version-pinned"]);
  });
});

describe("once it is pruned whole", () => {
  beforeAll(async () => {
    project.edit(AGENTS, "fax: 2, ", "");
    await prune(project.root, { tool: "telex", through: 1 });
    await prune(project.root, { tool: "fax", through: 1 });
    await prune(project.root, { tool: "fax", through: 2 });
  });
  answersEveryCaller(true);

  test("only tombstones are left, and they reserve its name", async () => {
    expect(Object.keys(project.snapshot("definitions/fax"))).toEqual([
      "definitions/fax/published/v1.json",
      "definitions/fax/published/v2.json",
    ]);
    project.tool("fax", "versions: { 3: { input: Type.Object({}) } }");
    expect(codesOf(await refused(project, () => generate(project.root)))).toEqual([
      "name-reserved",
    ]);
    project.remove(fileOf("fax"));
  });
});

test.each(['removed: " "', 'removed: "No.", replacedBy: { tool: "mail", version: 1 }'])(
  "%s is refused",
  async (keys) => {
    project.tool("other", `${keys}, versions: { ${V1} }`);
    expect(await refused(project, () => generate(project.root))).toMatchObject([
      { code: "invalid-definition", at: ["removed"] },
    ]);
  },
);
