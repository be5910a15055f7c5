import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, Server } from "@modelcontextprotocol/server";
import { beforeAll, expect, test } from "vitest";
import { ToolError } from "../../dist/runtime/index.js";
import { bridgeTo } from "../../dist/runtime/integrations/frameworks/bridge.js";
import { createHandler } from "../../dist/runtime/integrations/http.js";
import { serve } from "../../dist/runtime/integrations/mcp.js";
import { buildDeploys } from "../deploys/project.js";

let deploys;
beforeAll(async () => {
  deploys = await buildDeploys({ last: "dollars" });
});

const down = new Error("secret: the bank is down");
const call = { name: "pay", arguments: { to: "ann", dollars: 2 }, id: "c1" };
const fail = () => Promise.reject(down);
const chatCall = (name, args, id) => ({
  id,
  type: "function",
  function: { name, arguments: JSON.stringify(args) },
});
const response = (...tool_calls) => ({
  choices: [{ finish_reason: "tool_calls", message: { role: "assistant", tool_calls } }],
});

async function open(rethrow, pay = fail, balance = () => "plenty") {
  const events = [];
  const onEvent = (event) => event.type === "call" && events.push(event);
  const options = { handlers: { pay, balance }, rethrow, onEvent };
  return { ...(await deploys.open("dollars", options)), events };
}

test.each([
  [true, { ok: false, error: "handler_error", cause: down }],
  ["pause", { ok: true, error: undefined, pending: "paused" }],
])("%s: dispatch rejects, one event is sent, and nothing stays in flight", async (how, event) => {
  const { toolbox, events } = await open(() => how);
  await expect(toolbox.dispatch(call)).rejects.toBe(down);
  expect(events).toMatchObject([{ tool: "pay", schema_version: 1, ...event }]);
  await toolbox.close();
});

test.each([
  ["there is no rethrow", undefined],
  ["rethrow returns false", () => false],
  ["rethrow returns a promise", async () => false],
  ["rethrow throws", (error) => error.missing.field],
])("an exception stays hidden when %s", async (_, rethrow) => {
  const { toolbox } = await open(rethrow);
  expect(await toolbox.dispatch(call)).toMatchObject({ error: "handler_error" });
});

test("a ToolError is always for the model", async () => {
  const { toolbox } = await open(
    () => true,
    () => Promise.reject(new ToolError("No funds.")),
  );
  expect(await toolbox.dispatch(call)).toMatchObject({ error: "tool_error", message: "No funds." });
});

test("a rethrow that is no function is refused", async () => {
  await expect(open([Error])).rejects.toMatchObject({ code: "invalid_options" });
});

test("respond waits for running calls, starts no more, and then rejects", async () => {
  const log = [];
  const balance = async (_, { id }) => {
    await new Promise((resolve) => setTimeout(resolve, 20));
    log.push(id);
  };
  const { toolbox } = await open(() => true, fail, balance);
  const run = await toolbox.start({ format: "openai-chat" });
  const calls = [
    chatCall("balance", {}, "a"),
    chatCall("pay", call.arguments, "b"),
    chatCall("balance", {}, "c"),
  ];
  await expect(run.respond(response(...calls), { concurrency: 2 })).rejects.toBe(down);
  expect(log).toEqual(["a"]);
  await expect(run.respond(response(chatCall("own", {}, "d")), { otherTools: fail })).rejects.toBe(
    down,
  );
});

test("an integration's own pause needs no option", async () => {
  const { toolbox, events } = await open(undefined);
  const bridge = bridgeTo(await toolbox.start(), {}, (error) => error === down);
  await expect(bridge.answer(call)).rejects.toBe(down);
  expect(events).toMatchObject([{ pending: "paused" }]);
});

test("the HTTP handler rejects", async () => {
  const { toolbox } = await open(() => true);
  const request = new Request("http://127.0.0.1/", { method: "POST", body: JSON.stringify(call) });
  await expect(createHandler(toolbox)(request)).rejects.toBe(down);
});

test("an MCP server hears of the exception, and its client does not see the text", async () => {
  const { toolbox } = await open(() => true);
  const server = new Server({ name: "bank", version: "1" });
  const heard = [];
  server.onerror = (error) => heard.push(error.cause ?? error);
  serve(server, toolbox);
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  await expect(client.callTool(call)).rejects.toThrow(/The tool failed while it was running\.$/);
  expect(heard).toEqual([down]);
  await client.close();
});

test("a handler is told the run's id, also after a resume", async () => {
  const { toolbox } = await open(undefined, (_, { runId }) => runId ?? "none");
  const run = await toolbox.start();
  const resumed = await toolbox.resume(run.checkpoint());
  const { signal } = new AbortController();
  const answers = [run.dispatch(call), resumed.dispatch(call, { signal }), toolbox.dispatch(call)];
  expect((await Promise.all(answers)).map(({ result }) => result)).toEqual([
    run.id,
    run.id,
    "none",
  ]);
});
