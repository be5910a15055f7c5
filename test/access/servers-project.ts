// A project for the tests of both servers, under any scheme, and Hono on loopback.
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { onTestFinished } from "vitest";
import { Scratch } from "../support/scratch.js";

const adapter = `import type { PayV1ToV2 } from "../../../generated/index.js";

export const upgrade: PayV1ToV2 = ({ AMOUNT }) => ({ CENTS: AMOUNT * 100 });
`;

/** Returns `open(options)`, which gives a toolbox and `ran`, the list of what its handlers were given. */
export async function generateProject(config = {}) {
  const project = new Scratch({
    "toolpin.config.json": JSON.stringify(config),
    "definitions/agents.ts": `import { defineAgents } from "toolpin";
export default defineAgents({ research: { search: 3 }, billing: { pay: 1 } });`,
  });
  // A stable project has to rename the field that changes its unit.
  const cents = config.scheme === "stable" ? "cents" : "amount";
  project.tool(
    "pay",
    `unversioned: [1], versions: {
      1: { input: Type.Object({ amount: Type.Integer() }) },
      2: {
        input: Type.Object({ ${cents}: Type.Integer() }),
        changes: [${cents === "cents" ? 'renamed("amount", "cents"), ' : ""}converted("${cents}")],
      },
    }`,
    'import { converted } from "toolpin";',
  );
  project.write(
    "definitions/pay/adapters/v1-to-v2.ts",
    adapter.replaceAll("AMOUNT", "amount").replace("CENTS", cents),
  );
  project.tool(
    "wipe",
    `unversioned: [1], versions: {
      1: { description: "Wipe.", input: Type.Object({}) },
      2: { description: "Wipe the disk.", input: Type.Object({}) },
    }`,
  );
  project.tool(
    "search",
    `versions: {
      1: { input: Type.Object({ q: Type.String() }), output: tree("hits") },
      2: { description: "Search.", input: Type.Object({ q: Type.String() }), output: tree("hits") },
      3: {
        input: Type.Object({ query: Type.String() }),
        output: tree("total"),
        changes: [renamed("q", "query"), renamed("hits", "total", { side: "output" })],
      },
    }`,
    `const tree = (count) => Type.Object({
      [count]: Type.Integer(),
      top: Type.Recursive((node) => Type.Object({ below: Type.Array(node) }), { $id: "Node" }),
    });`,
  );
  await project.must("gen");
  const { createToolbox } = await project.load();
  return (options = {}) => {
    const ran = [];
    const handler = (tool, result) => (args, call) => {
      ran.push({ tool, args, agent: call.agent });
      return result;
    };
    const handlers = {
      pay: handler("pay", { done: true }),
      wipe: handler("wipe", { done: true }),
      search: handler("search", { total: 1, top: { below: [{ below: [] }] } }),
    };
    const toolbox = createToolbox({ handlers, ...options });
    onTestFinished(() => toolbox.close());
    return { toolbox, ran };
  };
}

/** A toolbox's options, with a routing source that fails until `arrive` is called. */
export function lateRouting() {
  let isUp = false;
  const load = () => (isUp ? {} : Promise.reject(new Error("redis://secret is down")));
  const options = { routing: { load, ttlMs: 10 }, storeTiming: { waitMs: 20 } };
  return { options, arrive: () => void (isUp = true) };
}

/** Mounts a handler in Hono on a loopback port. Returns `send(query, init)`, `post` and `list`. */
export async function underHono(handler) {
  const app = new Hono()
    .all("/tools", (c) => handler(c.req.raw))
    .onError((error, c) => c.json({ hostSaw: error.message }, 500));
  const server = await new Promise((resolve) => {
    const started = serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, () =>
      resolve(started),
    );
  });
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const send = (query = "", init) =>
    fetch(`http://127.0.0.1:${server.address().port}/tools${query}`, init);
  const read = async (response) => ({
    status: response.status,
    headers: Object.fromEntries(response.headers),
    ...(await response.json()),
  });
  return {
    send,
    list: (query, headers) => send(query, { headers }).then(read),
    post: (name, args, query, headers) =>
      send(query, {
        method: "POST",
        body: JSON.stringify({ name, arguments: args }),
        headers,
      }).then(read),
  };
}
