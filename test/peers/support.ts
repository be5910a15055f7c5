import { join } from "node:path";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as StdioV1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as typesV1 from "@modelcontextprotocol/sdk/types.js";
import { expect } from "vitest";
import { info } from "../integrations/mcp-support.js";
import { bin, Scratch } from "../support/scratch.js";

export { CLIENTS } from "../integrations/mcp-support.js";

export const here = (path: string) => join(import.meta.dirname, path);
export const python = here(".venv/bin/python");
export const npmServer = (name: string) => [
  process.execPath,
  here(`node_modules/@modelcontextprotocol/${name}/dist/index.js`),
];

export const commandLine = (words: string[]) => words.map((word) => `"${word}"`).join(" ");

/** The manual's recipe: import, then publish. */
export async function adopt(...address: string[]) {
  const project = new Scratch();
  await project.must("import", ...address);
  await project.must("publish");
  return project;
}

/** The command that puts the project's proxy in front of a server. */
export const proxied = (project: Scratch, server: string[]) => [
  process.execPath,
  bin,
  "proxy",
  "--project",
  project.root,
  "--stdio",
  commandLine(server),
];

const REQUESTS_V1 = {
  "roots/list": typesV1.ListRootsRequestSchema,
  "sampling/createMessage": typesV1.CreateMessageRequestSchema,
  "elicitation/create": typesV1.ElicitRequestSchema,
};

/**
 * An official client on a server's stdio. `answers` has its answer to each kind of request from
 * the server. `asked` and `heard` collect those requests, and the notifications.
 */
export async function connect(kind: string, [command, ...args]: string[], options = {}) {
  const { capabilities = {}, answers = {} } = options;
  const isV1 = kind === "v1";
  const negotiation = kind.endsWith("2026-07-28") ? { versionNegotiation: { mode: "auto" } } : {};
  const client = isV1
    ? new ClientV1(info, { capabilities })
    : new v2.Client(info, { capabilities, ...negotiation });
  const asked = [];
  const heard = [];
  for (const [method, answer] of Object.entries(answers)) {
    client.setRequestHandler(isV1 ? REQUESTS_V1[method] : method, ({ params }) => {
      asked.push({ method, params });
      return answer;
    });
  }
  client.fallbackNotificationHandler = async ({ method, params }) =>
    void heard.push({ method, params });

  const Stdio = isV1 ? StdioV1 : StdioClientTransport;
  // The SDKs pass on few variables, and NODE_OPTIONS holds the guard that keeps tests on loopback.
  const { NODE_OPTIONS, TOOLPIN_TEST_REFUSALS } = process.env;
  const env = { NODE_OPTIONS, TOOLPIN_TEST_REFUSALS };
  const transport = new Stdio({ command, args, env, stderr: "pipe" });
  let stderr = "";
  transport.stderr.on("data", (chunk) => (stderr += chunk));
  await client.connect(transport).catch((cause) => {
    throw new Error(`${kind} could not connect. The server wrote:\n${stderr}`, { cause });
  });
  return {
    client,
    asked,
    heard,
    revision: isV1 ? "2025-11-25" : client.getNegotiatedProtocolVersion(),
    call(name, args, callOptions) {
      const params = { name, arguments: args };
      return isV1
        ? client.callTool(params, undefined, callOptions)
        : client.callTool(params, callOptions);
    },
    /** Any request, with its result as it was sent. */
    request: (method, params) => client.request({ method, params }, typesV1.ResultSchema),
  };
}

/** A protocol error as a value, so that it can be compared. */
export const failure = (request: Promise<unknown>) =>
  request.then(
    (result) => expect.fail(`Expected a protocol error, and got ${JSON.stringify(result)}`),
    ({ code, message, data }) => ({ code, message, data }),
  );

/** What a client learns in the handshake and the tool list, and whatever `use` returns. */
export async function visit(kind: string, server: string[], use, options = {}) {
  const mcp = await connect(kind, server, options);
  try {
    const { client, revision } = mcp;
    const handshake = {
      revision,
      server: client.getServerVersion(),
      capabilities: client.getServerCapabilities(),
      instructions: client.getInstructions(),
    };
    await options.ready?.(mcp);
    const list = await client.listTools();
    return { handshake, list, results: await use(mcp) };
  } finally {
    await mcp.client.close();
  }
}

export function expectSameVisit(throughProxy, direct) {
  expect(direct.list.tools).not.toEqual([]);
  const { capabilities, revision } = direct.handshake;
  // The proxy announces its own changes of the list, such as a kill.
  const announces = revision === "2025-11-25" && { listChanged: true };
  expect.soft(throughProxy.handshake).toEqual({
    ...direct.handshake,
    capabilities: { ...capabilities, tools: { ...capabilities.tools, ...announces } },
  });
  expect.soft(throughProxy.list).toEqual({
    ...direct.list,
    tools: direct.list.tools.map(respelled),
  });
  expect.soft(throughProxy.results).toEqual(direct.results);
}

/** Some official clients refuse a whole list for a draft-07 label on an output schema. */
function respelled(tool) {
  if (!tool.outputSchema?.$schema?.includes("draft-07")) return tool;
  return { ...tool, outputSchema: { ...tool.outputSchema, $schema: undefined } };
}
