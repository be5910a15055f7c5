// A project imported from an upstream's releases, and that upstream as a real SDK server in this process.
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { Server } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { createProxy } from "../../dist/generator/commands/proxy/gate/index.js";
import { Scratch } from "../support/scratch.js";

export const info = { name: "test", version: "1" };
export const object = (properties, required = []) => ({ type: "object", properties, required });
export const text = { type: "string" };

/** Each release is imported and published before the next. `edits` declare its changes. */
export async function projectOf(...releases) {
  const project = new Scratch();
  for (const { tools, edits = () => {} } of releases) {
    project.write("list.json", JSON.stringify({ tools }));
    await project.must("import", "list.json");
    edits(project);
    await project.must("publish");
  }
  await project.must("gen");
  return { project, catalog: (await project.load()).catalog };
}

/** `upstream.tools` and `upstream.answer` may be changed at any time. */
export async function connectThrough(proxy, tools) {
  const upstream = { tools, calls: [], lists: 0, answer: () => ({ content: [] }) };
  const server = new Server(info, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler("tools/list", ({ params }) => {
    upstream.lists += 1;
    const [first, ...rest] = upstream.tools;
    return params?.cursor ? { tools: rest } : { tools: first ? [first] : [], nextCursor: "rest" };
  });
  server.setRequestHandler("tools/call", ({ params }, request) => {
    upstream.calls.push({ name: params.name, arguments: params.arguments });
    return upstream.answer(params, request);
  });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await proxy.wrap(server).connect(far);
  const client = new Client(info);
  const announcements = [];
  client.setNotificationHandler("notifications/tools/list_changed", () => {
    announcements.push("changed");
  });
  await client.connect(near);
  onTestFinished(() => client.close());
  return {
    upstream,
    client,
    announcements,
    list: async () => (await client.request({ method: "tools/list" })).tools,
    call: (name, args, options) =>
      client.request({ method: "tools/call", params: { name, arguments: args } }, options),
    deploy: async (next) => {
      upstream.tools = next;
      await server.sendToolListChanged();
    },
  };
}

export function proxyOf(catalog, options = {}) {
  const log = [];
  const proxy = createProxy(catalog, { log: (line) => log.push(line), ...options });
  onTestFinished(() => proxy.close());
  return { proxy, log };
}

export const failureOf = (result) => result.isError && JSON.parse(result.content[0].text);
