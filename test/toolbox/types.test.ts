import { expect, test } from "vitest";
import { generateProject } from "./project.js";

const USAGE = `import { withContent, type Checkpoint, type Run, type Toolbox } from "toolpin";
import { inputRequired, type CallToolResult } from "@modelcontextprotocol/server";
import type { CallToolResult as ResultV1, CreateTaskResult } from "@modelcontextprotocol/sdk/types.js";
import { routingFile } from "toolpin/file";
import { createHandler } from "toolpin/http";
import { createToolbox, type Handlers, type Project } from "./generated/index.js";

type Context = { user: string };
const handlers: Handlers<Context> = {
  ticket: async (args, call) => ({ id: args.details, queue: call.context.user }),
  search: (args) => args.limit.toFixed(),
  order: (_, { signal }) => withContent(signal.aborted, []),
  issue_read: () => undefined,
};
const toolbox = createToolbox({
  handlers,
  routing: routingFile("live.json"),
  versionHandlers: { ticket: { 1: (args, call) => ({ id: args.body + call.context.user }) } },
  shadowHandlers: { ticket: (args) => ({ id: args.priority, queue: "" }) },
  onEvent: (event) => event.type === "shadow" && event.agreed,
});
export const named: Toolbox<Project, Context> = toolbox;
const context = { user: "u" };
const run = await toolbox.start({ agent: "support", format: "openai-chat" });
export const kept: Run<Project, Context, "openai-chat"> = run;
run.tools[0]?.function.name;
(await toolbox.start()).tools[0]?.inputSchema;
(await toolbox.resume(run.checkpoint())).tools[0]?.function.name;
(await toolbox.resume(JSON.parse("{}") as Checkpoint<"anthropic">)).tools[0]?.input_schema;
await toolbox.start({ agent: "helper", pins: run.pins });
await toolbox.dispatch({ name: "search_v1" }, { context, scheme: "major" });
const prepared = run.prepare({ name: "ticket_v1" });
if (prepared.ok && prepared.tool === "ticket" && prepared.schema_version === 2) {
  prepared.arguments.priority;
}
createHandler(toolbox, { context: (_request, env: Context) => env })(new Request("x:"), context);

const plain = createToolbox({
  handlers: { ticket: () => ({ id: "", queue: "" }), search() {}, order() {}, issue_read() {} },
  routing: { ticket: { 1: { status: "retired" }, 2: { status: "warned" } } },
});
await plain.dispatch({ name: "search_v1" });
createHandler(plain);

export const wrapped: Handlers<Context>["search"] = async (args, call) => {
  await handlers.search(args, { ...call, signal: call.signal, context });
  // @ts-expect-error a spread does not copy the signal
  await handlers.search(args, { ...call, context });
};

declare const [v2Result, v1Result, task]: [CallToolResult, ResultV1, CreateTaskResult];
export const speaksMcp: Handlers["ticket"] = async ({ title }) => {
  const structuredContent = { id: title, queue: "" };
  if (title === "ask") return inputRequired({ requestState: "asked" });
  if (title === "later") return task;
  if (title === "v1") return { content: v1Result.content, structuredContent };
  if (title === "v2") return { ...v2Result, structuredContent };
  if (title === "") return { content: [{ type: "text", text: "No title." }], isError: true };
  return { content: [{ type: "text", text: "", annotations: { priority: 1 } }], structuredContent, _meta: { a: 1 } };
};
export const withNoOutput: Handlers["search"] = () => v2Result;
// @ts-expect-error structuredContent lacks the queue
export const unfit: Handlers["ticket"] = () => ({ content: [], structuredContent: { id: "" } });
// @ts-expect-error a tool with an output needs structuredContent
export const unstructured: Handlers["ticket"] = () => ({ content: [] });

// @ts-expect-error the handlers need a context
await run.dispatch({ name: "ticket_v1" });
// @ts-expect-error so does HTTP
createHandler(toolbox);
// @ts-expect-error and of the right type
createHandler(toolbox, { context: () => 7 });
// @ts-expect-error no such agent
await toolbox.start({ agent: "nobody" });
// @ts-expect-error no such version
await toolbox.start({ pins: { ticket: 3 } });
// @ts-expect-error no such status
toolbox.setRouting({ ticket: { 1: { status: "gone" } } });
// @ts-expect-error v1 has no priority
createToolbox({ handlers, versionHandlers: { ticket: { 1: (args) => ({ id: args.priority }) } } });
// @ts-expect-error a handler is missing
createToolbox({ handlers: { search() {} } });
`;

test("the types accept right use, and refuse wrong use", async () => {
  const project = await generateProject();
  project.write("usage.ts", USAGE);
  expect(await project.tsc()).toEqual([]);
});
