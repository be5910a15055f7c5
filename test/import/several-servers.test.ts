// `import` and `diff` with running servers, and which of a history's clients are served.
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { afterAll, expect, test } from "vitest";
import { host, info } from "../integrations/mcp-support.js";
import { Scratch } from "../support/scratch.js";

const SLOW = { timeout: 240_000 };
const FILE = "definitions/search/tool.ts";

function search(required, more = {}) {
  const properties = { [required]: { type: "string" }, ...more };
  return { name: "search", inputSchema: { type: "object", properties, required: [required] } };
}
const RELEASES = [search("q"), search("query"), search("query", { page: { type: "integer" } })];

const hosts = [];
afterAll(() => Promise.all(hosts.map((one) => one.close())));

/** `keys` gathers the X-Key header of every request. */
async function serving(...tools) {
  const keys = new Set();
  const handler = createMcpHandler(() => {
    const server = new Server(info, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools }));
    return server;
  });
  const fetch = (request) => {
    keys.add(request.headers.get("x-key"));
    return handler.fetch(request);
  };
  hosts.push(await host({ fetch, close: () => handler.close() }));
  return { keys, flags: ["--url", hosts.at(-1).url] };
}

const FILES = {
  "1.json": JSON.stringify([RELEASES[0]]),
  "server.js": `
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: ${JSON.stringify([RELEASES[1]])} }));
await server.connect(new StdioServerTransport());`,
};
const second = ["--stdio", "node server.js"];

test("each header reaches only its own server", SLOW, async () => {
  const [a, b, c] = [await serving(), await serving(), await serving()];
  const project = new Scratch(FILES);
  const key = (value) => ["--header", `X-Key: ${value}`];
  for (const misplaced of [
    [...key("a"), ...a.flags, ...b.flags],
    [...a.flags, ...second, ...key("b"), ...b.flags],
    [...second, ...key("a")],
    [...a.flags, ...b.flags, "1.json"],
  ]) {
    expect((await project.cli("import", ...misplaced)).code).toBe(2);
  }
  await project.must("diff", ...a.flags, ...key("a"), ...b.flags, ...c.flags, ...key("c"));
  await project.must("import", ...key("a"), ...a.flags);
  expect([a, b, c].map(({ keys }) => [...keys])).toEqual([["a"], [null], ["c"]]);
});

test("diff compares files and servers in the order given", SLOW, async () => {
  const third = (await serving(RELEASES[2])).flags;
  const project = new Scratch(FILES);
  const { code, stdout } = await project.cli("diff", ...second, ...third, "1.json", "--json");
  const impacts = JSON.parse(stdout).steps.map(({ tools }) => tools[0].impact);
  expect([code, ...impacts]).toEqual([1, "additive", "breaking"]);
  expect((await project.must("diff", ...second, ...third)).stdout).toContain('"page" is new');
});

test(
  "an imported history serves the clients that the manual says, and diff judges a server by it",
  SLOW,
  async () => {
    const third = (await serving(RELEASES[2])).flags;
    const project = new Scratch(FILES);
    await project.must("import", "1.json", ...second, ...third);
    project.edit(FILE, "2: {", '2: { changes: [renamed("q", "query")],');
    project.edit(FILE, "{ defineTool }", "{ defineTool, renamed }");
    expect((await project.cli("diff", ...third)).code).toBe(2);
    await project.must("gen");
    await project.must("publish");

    const toolbox = (await project.load()).createToolbox({ handlers: { search: (args) => args } });
    const call = (args) => toolbox.dispatch({ name: "search", arguments: args });
    expect(await call({ q: "a" })).toMatchObject({ ok: false });
    for (const args of [{ query: "a" }, { query: "a", page: 2 }, { schema_version: 1, q: "a" }])
      expect(await call(args)).toMatchObject({ ok: true, result: { query: "a" } });

    async function judge(...tools) {
      const { code, stdout } = await project.cli(
        "diff",
        ...(await serving(...tools)).flags,
        "--json",
      );
      return [code, ...JSON.parse(stdout).tools.map((one) => one.version ?? one.verdict)];
    }
    expect(await judge(RELEASES[0], { ...search("x"), name: "new" })).toEqual([0, "unreviewed", 1]);
    expect(await judge(search("text"))).toEqual([1, "refused"]);
    expect(await judge()).toEqual([1, "refused"]);
    expect((await project.must("diff", ...third)).stdout).toContain("search: served as v3");
  },
);
