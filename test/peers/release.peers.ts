// A Python server renames a field and changes its result, under a client that holds the old list.
import { beforeAll, expect, test, vi } from "vitest";
import { Scratch } from "../support/scratch.js";
import { adopt, CLIENTS, commandLine, connect, here, proxied, python, visit } from "./support.js";

const ADAPTER = `import type { SearchV1ToV2, SearchV2ToV1 } from "../../../generated/search/types.js";

export const upgrade: SearchV1ToV2 = ({ q, ...rest }) => ({ ...rest, query: q });

export const downgrade: SearchV2ToV1 = ({ tickets }) => ({
  titles: tickets.map(({ title }) => title),
  count: tickets.length,
});
`;

const deployed = new Scratch({ release: "1" });
const command = [python, here("servers/tickets.py"), deployed.path("release")];
const oldCall = ({ call }) => call("search", { q: "vpn", limit: 3 });
/** Python indents the text that repeats a result. */
const parsed = (result) => ({
  ...result,
  content: result.content.map(({ text }) => JSON.parse(text)),
});

let project: Scratch;
beforeAll(async () => {
  project = await adopt("--stdio", commandLine(command));
  deployed.write("release", "2");
  await project.must("import", "--stdio", commandLine(command));
  project.write("definitions/search/adapters/v1-to-v2.ts", ADAPTER);
  const tool = "definitions/search/tool.ts";
  project.edit(tool, "{ defineTool }", "{ defineTool, renamed }");
  project.edit(tool, "2: {", '2: {\n      changes: [renamed("q", "query")],');
  await project.must("publish");
});

test("without the proxy, the new release refuses the old call", async () => {
  deployed.write("release", "2");
  expect((await visit("v1", command, oldCall)).results.isError).toBe(true);
});

test.each(CLIENTS)("%s keeps working with the old list", async (kind) => {
  deployed.write("release", "1");
  const direct = await visit(kind, command, oldCall);
  expect(direct.results.structuredContent).toEqual({
    titles: ["vpn 0", "vpn 1", "vpn 2"],
    count: 3,
  });

  const mcp = await connect(kind, proxied(project, command));
  try {
    expect(kind === "v1" || kind.endsWith(mcp.revision)).toBe(true);
    // The listed output schema takes the result of either major.
    const [old] = direct.list.tools;
    const outputSchema = expect.objectContaining({
      anyOf: expect.arrayContaining([old.outputSchema]),
    });
    expect((await mcp.client.listTools()).tools).toEqual([{ ...old, outputSchema }]);
    expect(await oldCall(mcp)).toEqual(direct.results);

    // The proxy starts the server again, now in its new release.
    const pid = Number(deployed.read("pid"));
    deployed.write("release", "2");
    process.kill(pid);
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), 60_000);
    expect(parsed(await oldCall(mcp))).toEqual(parsed(direct.results));
    expect(Number(deployed.read("pid"))).not.toBe(pid);

    const { tools } = await mcp.client.listTools();
    expect(tools[0].inputSchema.required.toSorted()).toEqual(["query", "schema_version"]);
    const result = await mcp.call("search", { schema_version: 2, query: "vpn", limit: 1 });
    expect(result.structuredContent).toEqual({ tickets: [{ id: 0, title: "vpn 0" }] });
  } finally {
    await mcp.client.close();
  }
});
