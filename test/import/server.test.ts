import { createServer } from "node:http";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { afterAll, expect, test } from "vitest";
import { scanServer } from "../../generator/commands/import/server.js";
import { Scratch } from "../support/scratch.js";

const project = new Scratch({
  "my server.js": `
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const tool = (name) => ({ name, inputSchema: { type: "object" } });
const server = new Server({ name: "paged", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, ({ params }) =>
  params?.cursor === "" && process.argv[2] !== "loop"
    ? { tools: [tool("second")] }
    : { tools: [tool("first")], nextCursor: "" },
);
await server.connect(new StdioServerTransport());
`,
});

const inputSchema = { type: "object", properties: { z: { type: "string" }, a: { type: "null" } } };
const mcp = toNodeHandler(
  createMcpHandler(() => {
    const server = new Server({ name: "http", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name: "remote", inputSchema }] }));
    return server;
  }),
);
const http = createServer((request, response) => {
  const allowed = ["Bearer s3cret", `Basic ${btoa("ann:p@ss")}`];
  if (request.url === "/silent") return;
  if (allowed.includes(request.headers.authorization)) void mcp(request, response);
  else response.writeHead(401).end(`Refused ${request.url}`);
});
await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
const host = `127.0.0.1:${http.address().port}`;
afterAll(() => {
  http.closeAllConnections();
  http.close();
});

const stdio = (command, seconds = 60) => scanServer(project.root, { stdio: command }, seconds);

test("follows a stdio server's pages, past an empty cursor", async () => {
  const { stdout } = await project.must("import", "--stdio", 'node "my server.js"', "--json");
  expect(JSON.parse(stdout).tools.map(({ name }) => name)).toEqual(["first", "second"]);
});

test.each([
  ["node 'my server.js' loop", "repeats a cursor"],
  [`node -e "console.error('TOKEN is not set'); process.exit(1)"`, "TOKEN is not set"],
  ["./no-such-program", "ENOENT"],
  ['node "unclosed', "closing every quote"],
])("explains the failure of %s", async (command, expected) => {
  const { problems } = await stdio(command).catch((error) => error);
  expect(JSON.stringify(problems)).toContain(expected);
});

test("gives up on a server that never answers", async () => {
  await expect(stdio('node -e "process.stdin.resume()"', 0.3)).rejects.toThrow("within 0.3 s");
  const silent = { url: `http://${host}/silent`, headers: [] };
  await expect(scanServer(project.root, silent, 0.3)).rejects.toThrow("within 0.3 s");
});

test.each([
  [`http://${host}/mcp`, ["Authorization: Bearer s3cret"]],
  [`http://ann:p%40ss@${host}/mcp`, []],
])("reads a server over HTTP with credentials (%#)", async (url, headers) => {
  const { tools } = await scanServer(project.root, { url, headers }, 60);
  expect(JSON.stringify(tools[0].contract.input.properties)).toBe(
    JSON.stringify(inputSchema.properties),
  );
});

test("prints no credential when it is refused", async () => {
  const { code, output } = await project.cli(
    "import",
    "--url",
    `http://ann:hunter2@${host}/hunter3?key=hunter4`,
  );
  expect(output).toContain(`http://${host}: server-unreachable`);
  expect(output).toContain("HTTP 401");
  expect(output).not.toContain("hunter");
  expect(code).toBe(2);
});
