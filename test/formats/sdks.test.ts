import { once } from "node:events";
import * as http from "node:http";
import * as http2 from "node:http2";
import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { withContent } from "../../runtime/providers/index.js";
import { repository, run } from "../support/scratch.js";
import {
  anthropicClient,
  bedrockClient,
  geminiClient,
  hideCredentials,
  openaiClient,
} from "./clients.js";
import * as loops from "./loops.js";
import { responses } from "./responses.js";
import { object, text, whole } from "./support.js";
import { toolboxWith } from "./toolbox.js";

const input = object({ sku: { ...text, minLength: 2 }, limit: { ...whole, default: 10 } }, ["sku"]);
const image = { type: "image", mimeType: "image/png", data: "AQI=" } as const;

hideCredentials();

/** Answers each request with the next of `script`, and keeps the requests. */
async function scriptedServer(protocol, script: object[]) {
  const requests = [];
  const server = protocol.createServer(async (request, response) => {
    const reply = script[requests.push(await json(request)) - 1];
    response.writeHead(reply ? 200 : 400, { "content-type": "application/json" });
    response.end(JSON.stringify(reply ?? {}));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

const sdks = {
  "openai-chat": { loop: loops.chat, client: openaiClient, last: (body) => body.messages.at(-1) },
  "openai-responses": {
    loop: loops.responses,
    client: openaiClient,
    last: (body) => body.input.at(-1),
  },
  anthropic: {
    loop: loops.anthropic,
    client: anthropicClient,
    last: (body) => body.messages.at(-1),
  },
  gemini: {
    loop: loops.gemini,
    client: geminiClient,
    last: (body) => body.contents.at(-1),
  },
  bedrock: { loop: loops.bedrock, client: bedrockClient, last: (body) => body.messages.at(-1) },
};

test.each([
  ["openai-chat", false],
  ["openai-chat", true],
  ["openai-responses", false],
  ["openai-responses", true],
  ["anthropic", false],
  ["anthropic", true],
  ["gemini", false],
  ["bedrock", false],
  ["bedrock", true],
])("%s (strict: %s): call, mismatch, correction, result", async (format, strict) => {
  const unset = strict && format.startsWith("openai") ? { limit: null } : {};
  const script = [
    [{ id: "c1", name: "stock_v1", args: { sku: "A", ...unset } }],
    [{ id: "c2", name: "stock_v1", args: { sku: "A1", ...unset } }],
    [],
  ].map((calls) => responses[format](calls));
  const { url, requests } = await scriptedServer(format === "bedrock" ? http2 : http, script);
  const handler = vi.fn(() => withContent({ count: 731 }, [image]));
  const toolbox = toolboxWith(input, { handler });
  const { loop, client, last } = sdks[format];

  expect(await loop(client(url), toolbox, strict)).toBe("Noted.");

  expect(handler.mock.calls.map(([args]) => args)).toEqual([{ sku: "A1", limit: 10 }]);
  const { tools } = await toolbox.start({ format, strict });
  expect(requests.map((body) => body.tools ?? body.toolConfig.tools)).toEqual([
    tools,
    tools,
    tools,
  ]);
  const [, mismatch, result] = requests.map((body, turn) => turn && JSON.stringify(last(body)));
  for (const part of ['"c1"', "schema_mismatch", "sku"]) expect(mismatch).toContain(part);
  for (const part of ['"c2"', "731"]) expect(result).toContain(part);
  expect(result).toContain(format === "openai-chat" ? "cannot be shown" : image.data);
});

test("Gemini gets its thought signatures back, and a call with no id is answered", async () => {
  const script = [[{ name: "stock_v1", args: { sku: "A1" } }], []].map((c) => responses.gemini(c));
  const { url, requests } = await scriptedServer(http, script);
  await loops.gemini(sdks.gemini.client(url), toolboxWith(input));
  expect(requests[1].contents.slice(1)).toEqual([
    script[0].candidates[0].content,
    {
      role: "user",
      parts: [
        { functionResponse: { name: "stock_v1", response: { output: { sku: "A1", limit: 10 } } } },
      ],
    },
  ]);
});

test("mcp: call, mismatch, correction, result", async () => {
  const server = new Server({ name: "stock", version: "1" }, { capabilities: { tools: {} } });
  await loops.mcp(server, toolboxWith(input));
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());

  const [{ name }] = (await client.listTools()).tools;
  expect(await client.callTool({ name, arguments: { sku: "A" } })).toEqual({
    isError: true,
    content: [{ type: "text", text: expect.stringContaining("schema_mismatch") }],
  });
  expect(await client.callTool({ name, arguments: { sku: "A1" } })).toMatchObject({
    structuredContent: { sku: "A1", limit: 10 },
  });
});

test("tools and messages pass to each SDK with no cast", async () => {
  const tsc = `${repository}/node_modules/typescript/bin/tsc`;
  const { code, output } = await run(
    process.execPath,
    [tsc, "-p", import.meta.dirname],
    repository,
  );
  expect({ code, output }).toEqual({ code: 0, output: "" });
});
