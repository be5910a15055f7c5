// What servers really list, imported and then served to each official client.
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { afterAll, beforeAll, expect, test } from "vitest";
import { renderTools } from "../../runtime/providers/index.js";
import { CLIENTS, connect, host, info } from "../integrations/mcp-support.js";
import { Scratch } from "../support/scratch.js";

const SLOW = { timeout: 120_000 };
const text = { type: "string" };
const open = { type: "object" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const header = (name, type = "string") => ({ type, "x-mcp-header": name });
const input = (inputSchema) => ({ inputSchema });
const output = (outputSchema) => ({ outputSchema });
const draft = (number) => `http://json-schema.org/draft-0${number}/schema#`;

/** By tool name: what the server lists, then what toolpin lists if that differs. */
const CASES = {
  carried: [
    {
      execution: { taskSupport: "optional" },
      icons: [{ src: "data:image/png;base64,AA==", sizes: ["48x48"], theme: "dark" }],
      inputSchema: object({ at: object({ region: header("Region") }) }, { $schema: draft(7) }),
    },
  ],
  nulls: [input(object(null, { required: null, $schema: null })), input(open)],
  php: [{ inputSchema: object([]), annotations: [], _meta: [] }, input(open)],
  untyped: [input({}), input(open)],
  nullable_root: [input({ type: ["object", "null"] }), input(open)],
  booleans: [
    { inputSchema: object({ a: true, b: false }), outputSchema: object({ a: true }) },
    { inputSchema: object({ a: {}, b: { not: {} } }), outputSchema: object({ a: {} }) },
  ],
  null_output: [output(object(null, { required: null })), output(open)],
  unset: [output(object({ a: { ...text, enum: null, items: null } })), output(object({ a: text }))],
  draft_07: [output(object({ a: text }, { $schema: draft(7) })), output(object({ a: text }))],
  draft_04: [output({ ...open, $schema: draft(4), id: "result" }), output(open)],
  uncompilable: [
    output(object({ a: { enum: [] }, b: { nullable: true }, c: { formatMinimum: "1" } })),
    output(object({ a: {}, b: {}, c: {} })),
  ],
  list_output: [output({ type: "array" }), {}],
  null_metadata: [{ title: null, description: null, annotations: null, icons: null }, {}],
  odd_metadata: [
    {
      annotations: { title: null, readOnlyHint: "true", openWorldHint: false },
      execution: { taskSupport: null },
      icons: [{ src: "data:,", sizes: "16x16 32x32", mimeType: null }, {}],
    },
    {
      annotations: { openWorldHint: false },
      execution: {},
      icons: [{ src: "data:,", sizes: ["16x16", "32x32"] }],
    },
  ],
  illegal_header: [
    input(object({ n: header("N", "number") })),
    input(object({ n: { type: "number" } })),
  ],
};

const listOf = (side) =>
  Object.keys(CASES)
    .toSorted()
    .map((name) => ({ name, inputSchema: open, ...CASES[name].at(side) }));

let served, hosted, warnings;
beforeAll(async () => {
  const project = new Scratch({ "tools.json": JSON.stringify({ tools: listOf(0) }) });
  await project.must("import", "tools.json");
  warnings = (await project.must("gen")).output;
  const handlers = Object.fromEntries(Object.keys(CASES).map((name) => [name, async () => ({})]));
  const toolbox = (await project.load()).createToolbox({ handlers });
  served = (await toolbox.start({ format: "mcp" })).tools;
  hosted = await host(
    createMcpHandler(() => {
      const server = new Server(info, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/list", () => ({ tools: served }));
      return server;
    }),
  );
}, SLOW.timeout);
afterAll(() => hosted?.close());

test("only what a client would refuse is respelt", () => {
  expect(served).toEqual(listOf(-1));
  expect(warnings).toContain("listed without the annotation");
});

test.each(CLIENTS)("%s takes every tool", async (kind) => {
  const client = await connect(kind, hosted);
  expect(await client.names()).toEqual(Object.keys(CASES).toSorted());
  await client.close();
});

test("an aliased field has one header, except from the first renderer", () => {
  const aliases = [{ from: "zone", to: "region" }];
  const contract = { input: object({ region: header("Region") }), aliases };
  const headersFrom = (renderer) => {
    const shown = [{ name: "t", tool: "t", version: 2, contract }];
    const { properties } = renderTools("mcp", shown, { renderer }).tools[0].inputSchema;
    return Object.keys(properties).filter((name) => "x-mcp-header" in properties[name]);
  };
  expect(headersFrom(2)).toEqual(["region"]);
  expect(headersFrom(1)).toEqual(["region", "zone"]);
});

test("gen refuses each kind of illegal header", SLOW, async () => {
  const fields = {
    legal: header("Region"),
    number: header("N", "number"),
    nullable: header("M", ["string", "null"]),
    spaced: header("My Region"),
    empty: header(""),
    twice: header("REGION"),
    list: { type: "array", items: header("Item") },
  };
  const project = new Scratch().tool("t", `input: ${JSON.stringify(object(fields))}`);
  const { code, stdout } = await project.cli("gen", "--json");
  expect(code).toBe(1);
  expect(JSON.parse(stdout).problems.map((one) => one.code)).toEqual(
    Array(6).fill("invalid-header"),
  );
});
