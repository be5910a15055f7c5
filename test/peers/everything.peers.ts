// server-everything uses every feature of the protocol. Two of its tools are never called:
// gzip-file-as-resource fetches an address, and get-env returns the environment.
import { beforeAll, expect, test, vi } from "vitest";
import {
  adopt,
  CLIENTS,
  commandLine,
  expectSameVisit,
  failure,
  npmServer,
  proxied,
  visit,
} from "./support.js";

const command = [...npmServer("server-everything"), "stdio"];
const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const hear = (mcp, method, text = "") =>
  until(() => {
    const found = mcp.heard.find(
      (note) => note.method === method && new RegExp(text).test(JSON.stringify(note)),
    );
    expect(found, `${method} ${text}`).toBeDefined();
    return found;
  });

const capableClient = {
  capabilities: { roots: {}, sampling: {}, elicitation: { form: {}, url: {} } },
  answers: {
    "roots/list": { roots: [{ uri: "file:///project", name: "Project" }] },
    "sampling/createMessage": {
      role: "assistant",
      model: "test",
      content: { type: "text", text: "A sampled answer" },
    },
    "elicitation/create": { action: "accept", content: { name: "Ada", interpretation: "snake" } },
  },
  // The server adds tools after the handshake, and then asks for the roots.
  ready: (mcp) => hear(mcp, "notifications/message", "Roots updated"),
};

async function tools({ call }) {
  const link = { url: "http://127.0.0.1/consent", elicitationId: "consent", errorPath: true };
  const { code, data } = await failure(call("trigger-url-elicitation", link));
  return {
    echo: await call("echo", { message: "héllo" }),
    sum: await call("get-sum", { a: 1.5, b: 2 }),
    image: await call("get-tiny-image", {}),
    annotated: await call("get-annotated-message", { messageType: "error", includeImage: true }),
    links: await call("get-resource-links", {}),
    reference: await call("get-resource-reference", { resourceId: 2 }),
    structured: await call("get-structured-content", { location: "Chicago" }),
    roots: await call("get-roots-list", {}),
    sampling: await call("trigger-sampling-request", { prompt: "Say something" }),
    elicitation: await call("trigger-elicitation-request", {}),
    urlRequired: { code, modes: data.elicitations.map(({ mode }) => mode) },
  };
}

async function resources(mcp) {
  const { client } = mcp;
  const list = await client.listResources();
  const { uri } = list.resources[0];
  await client.subscribeResource({ uri });
  await mcp.call("toggle-subscriber-updates", {});
  const update = await hear(mcp, "notifications/resources/updated");
  await mcp.call("toggle-subscriber-updates", {});
  return {
    list,
    update,
    templates: await client.listResourceTemplates(),
    read: await client.readResource({ uri }),
    missing: await failure(client.readResource({ uri: "demo://missing" })),
    unsubscribed: await client.unsubscribeResource({ uri }),
  };
}

async function prompts({ client }) {
  return {
    list: await client.listPrompts(),
    prompt: await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
    completion: await client.complete({
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "department", value: "E" },
    }),
  };
}

async function logging(mcp) {
  const level = await mcp.client.setLoggingLevel("debug");
  const started = await mcp.call("toggle-simulated-logging", {});
  // The message has a random level.
  await hear(mcp, "notifications/message", "-message|-level message");
  const stopped = await mcp.call("toggle-simulated-logging", {});
  return { level, started, stopped, roots: await hear(mcp, "notifications/message", "Roots") };
}

async function progress({ call }) {
  const steps = [];
  const onprogress = (step) => void steps.push(step);
  const args = { duration: 1, steps: 4 };
  const result = await call("trigger-long-running-operation", args, { onprogress });
  // A client drops the last step if it reads it together with the result.
  return { first: steps[0], result };
}

async function tasks({ request }) {
  const { task } = await request("tools/call", {
    name: "simulate-research-query",
    arguments: { topic: "python", ambiguous: true },
    task: { ttl: 60_000 },
  });
  const { taskId } = task;
  const result = await request("tasks/result", { taskId });
  const { status } = await request("tasks/get", { taskId });
  return { first: task.status, result, status };
}

const VARIES = /\d+:\d\d:\d\d(\s[AP]M)?|(?<="taskId":")[^"]+/g;

async function useEverything(mcp) {
  const results = {};
  for (const use of [tools, resources, prompts, logging, progress, tasks]) {
    results[use.name] = await use(mcp);
  }
  return JSON.parse(JSON.stringify({ ...results, asked: mcp.asked }).replace(VARIES, ""));
}

let throughProxy: string[];
beforeAll(async () => {
  throughProxy = proxied(await adopt("--stdio", commandLine(command)), command);
});

test.each(CLIENTS)("%s gets the same of every feature", async (kind) => {
  const direct = await visit(kind, command, useEverything, capableClient);
  const { tools, asked, progress, tasks, prompts } = direct.results;
  expect(Object.values(tools).filter((result) => result.isError)).toEqual([]);
  expect(new Set(asked.map(({ method }) => method))).toEqual(
    new Set(Object.keys(capableClient.answers)),
  );
  expect(progress.first).toEqual({ progress: 1, total: 4 });
  expect(tasks.status).toBe("completed");
  expect(prompts.completion.completion.values).toEqual(["Engineering"]);

  expectSameVisit(await visit(kind, throughProxy, useEverything, capableClient), direct);
});

test("a client with no capabilities is shown only the tools that the server shows it", async () => {
  const use = ({ call }) => call("echo", { message: "hello" });
  const ready = ({ client }) =>
    until(async () => {
      const { tools } = await client.listTools();
      expect(tools.map(({ name }) => name)).toContain("simulate-research-query");
    });
  const direct = await visit("v1", command, use, { ready });
  expect(direct.list.tools.map(({ name }) => name)).not.toContain("get-roots-list");
  expectSameVisit(await visit("v1", throughProxy, use, { ready }), direct);
});
