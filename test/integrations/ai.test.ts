import {
  convertToModelMessages,
  generateText,
  simulateReadableStream,
  stepCountIs,
  streamText,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { toTools } from "../../dist/runtime/integrations/ai.js";
import { Scratch } from "../support/scratch.js";
import { generateProject, newTicket, oldTicket, PIXEL } from "./project.js";

const { createToolbox, handlers, seen } = await (await generateProject()).load("app.js");
const toolbox = createToolbox({ handlers });
const run = await toolbox.start({ agent: "desk", pins: { ticket: 2, issue_read: 1, act: 1 } });
beforeEach(() => void seen.splice(0));

/** A model that makes one call each turn, as `[name, input, finishReason?]`, and then stops. */
function scripted(calls) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const turns = calls.map(([toolName, input, unified = "tool-calls"], index) => {
    const text = typeof input === "string" ? input : JSON.stringify(input);
    const call = { type: "tool-call", toolCallId: `c${index}`, toolName, input: text };
    return { content: [call], finishReason: { unified } };
  });
  const next = () => turns.shift() ?? { content: [], finishReason: { unified: "stop" } };
  return new MockLanguageModelV3({
    doGenerate: async () => ({ ...next(), usage, warnings: [] }),
    async doStream() {
      const { content, finishReason } = next();
      const chunks = [...content, { type: "finish", finishReason, usage }];
      return { stream: simulateReadableStream({ chunks }) };
    },
  });
}

describe.each([
  ["generateText", generateText],
  ["streamText", streamText],
])("%s", (_name, generate) => {
  async function loop(tools, calls, options = {}) {
    const model = scripted(calls);
    const prompt = "Go.";
    const result = await generate({ model, tools, prompt, stopWhen: stepCountIs(9), ...options });
    const parts = (await result.steps).flatMap(({ content }) => content);
    const last = [...model.doGenerateCalls, ...model.doStreamCalls].at(-1);
    const told = last.prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
    return { parts, shown: last.tools, told: told.map(({ output }) => output) };
  }

  test("completes a loop: call, mismatch, correction, result", async () => {
    const { parts, shown, told } = await loop(toTools(run), [
      ["ticket_v2", oldTicket],
      ["ticket_v2", newTicket],
    ]);
    expect(shown).toMatchObject(run.tools.map(({ name, inputSchema }) => ({ name, inputSchema })));
    expect(told[0].type).toBe("error-text");
    expect(told[0].value).toMatch(/"error":"schema_mismatch".*"hint":".*details/);
    expect(told[1]).toEqual({ type: "text", value: '{"id":"T1","queue":"it"}' });
    const [failed, served] = parts.filter(({ type }) => type !== "tool-call");
    expect(failed.error.cause).toMatchObject({ error: "schema_mismatch", http_status: 400 });
    expect(served.output).toMatchObject({ schema_version: 2, result: { id: "T1" } });
    expect(seen).toEqual([{ tool: "ticket", args: newTicket, version: 2 }]);
  });

  test.each([
    ["whole arguments in a response that hit its limit", newTicket, "length"],
    ["arguments that break off", '{"title":"VPN","details":"Do not sh', "tool-calls"],
    ["arguments inside a string", JSON.stringify(JSON.stringify(newTicket)), "tool-calls"],
  ])("never runs %s", async (_what, input, reason) => {
    const { parts } = await loop(toTools(run), [["ticket_v2", input, reason]]);
    expect(parts[0].type).toBe("tool-call");
    expect(seen).toEqual([]);
  });

  test("serves older names only when asked to, and never shows them", async () => {
    const calls = [
      ["ticket_v1", oldTicket],
      ["ticket", oldTicket],
      ["get_issue", { number: 7 }],
      ["issue_read", { method: "list", number: 8 }],
    ];
    const refused = await loop(toTools(run), calls);
    expect(refused.told.map(({ type }) => type)).toEqual(calls.map(() => "error-text"));
    expect(seen).toEqual([]);

    const { shown, told } = await loop(toTools(run, { olderNames: toolbox }), calls);
    expect(shown.map(({ name }) => name)).toEqual(["act_v1", "issue_read_v1", "ticket_v2"]);
    expect(told[0].value).toBe('{"id":"T1"}');
    expect(seen).toEqual([
      { tool: "ticket", args: newTicket, version: 1 },
      { tool: "ticket", args: newTicket, version: 1 },
      { tool: "issue_read", args: { method: "get", number: 7 }, version: 1 },
      { tool: "issue_read", args: { method: "list", number: 8 }, version: 1 },
    ]);
  });

  test("an older name reaches nothing that the run was not given", async () => {
    const narrow = await toolbox.start({ pins: { ticket: 1 } });
    const calls = [
      ["ticket_v2", newTicket],
      ["ticket", { ...newTicket, schema_version: 2 }],
      ["get_issue", { number: 7 }],
      ["issue_read_v1", { method: "get", number: 7 }],
    ];
    const { told } = await loop(toTools(narrow, { olderNames: toolbox }), calls);
    expect(told.map(({ type }) => type)).toEqual(calls.map(() => "error-text"));
    expect(told[0].value).toContain("This run uses ticket v1");
    expect(seen).toEqual([]);
  });

  test("an older name dodges neither an approval nor activeTools", async () => {
    const tools = toTools(run, { olderNames: toolbox });
    await loop(tools, [["ticket_v1", oldTicket]], { activeTools: ["act_v1"] });
    tools.ticket_v2.needsApproval = ({ details }) => details === "Down.";
    const { parts } = await loop(tools, [["ticket_v1", oldTicket]]);
    expect(parts.map(({ type }) => type)).toContain("tool-approval-request");
    expect(seen).toEqual([]);
  });

  test("carries context, images and every kind of failure", async () => {
    const actions = ["context", "image", "refuse", "crash", "bigint"];
    const calls = actions.map((action) => ["act_v1", { do: action }]);
    const { told } = await loop(toTools(run, { context: "ann" }), calls);
    expect(told[0].value).toContain('{"context":"ann","agent":"desk"}');
    expect(told[1].value[1]).toMatchObject({ mediaType: "image/png" });
    expect(JSON.stringify(told[1].value[1])).toContain(PIXEL);
    expect(told[1].value[2].text).toContain("file:///report.txt");
    expect(told.slice(2)).toEqual(
      ["Use it.", "handler_error", "result_invalid"].map((text) => ({
        type: "error-text",
        value: expect.stringContaining(text),
      })),
    );
    expect(JSON.stringify(told)).not.toContain("secret");
  });

  test("keeps a provider's strict schema, and undoes its nulls", async () => {
    const strict = await toolbox.start({ format: "openai-chat", strict: true });
    const { shown, told } = await loop(toTools(strict), [
      ["ticket_v2", { ...newTicket, tag: null }],
      ["act_v2", { do: "image", note: null }],
    ]);
    expect(shown[2]).toMatchObject({
      strict: true,
      inputSchema: strict.tools[2].function.parameters,
    });
    expect(seen[0].args).toEqual(newTicket);
    expect(told[1].value).toContain("image/png content, which cannot be shown");
  });
});

test.each(["openai-responses", "anthropic", "gemini", "bedrock"])("reads %s", async (format) => {
  const tools = toTools(await toolbox.start({ format }));
  expect(Object.keys(tools)).toEqual(["act_v2", "issue_read_v1", "ticket_v2"]);
  expect(tools.ticket_v2.description).toBe("Open a ticket.");
  expect(tools.ticket_v2.inputSchema.jsonSchema.required).toEqual(["title", "details"]);
});

test("passes the abort signal to the handler", async () => {
  const controller = new AbortController();
  const model = scripted([["act_v1", { do: "wait" }]]);
  const options = { model, tools: toTools(run), prompt: "Go.", abortSignal: controller.signal };
  const done = generateText(options).catch(() => {});
  await vi.waitFor(() => expect(seen).toEqual(["waiting"]), { timeout: 10_000 });
  controller.abort();
  await done;
  expect(seen).toEqual(["waiting", "aborted"]);
});

test("a replaced tool leads to the replacement that the run holds", async () => {
  const line = new Scratch();
  const versions = "versions: { 1: { input: Type.Object({}) } }";
  line.tool("first", `replacedBy: { tool: "second", version: 1 }, ${versions}`);
  line.tool("second", `replacedBy: { tool: "third", version: 1 }, ${versions}`);
  await line.tool("third", versions).must("gen");
  const box = (await line.load()).createToolbox({ handlers: { third: () => "ran" } });
  const call = { name: "first_v1" };
  for (const held of ["second", "third"]) {
    const holding = await box.start({ pins: { [held]: 1 } });
    expect(holding.prepare(call)).toMatchObject({ error: "unknown_tool", replaced_by: held });
    const { first_v1 } = toTools(holding, { olderNames: box });
    expect(await first_v1.execute({}, {})).toMatchObject({ tool: "first", result: "ran" });
  }
  box.setRouting({ first: { 1: { status: "rejecting" } } });
  expect(await box.dispatch(call)).toMatchObject({ replaced_by: "third" });
});

test("a replaced tool is out of reach of a run that holds its replacement from before the merge", async () => {
  const merged = new Scratch();
  const input = (methods) => `Type.Object({ method: Type.Unsafe({ enum: ${methods} }) })`;
  merged.tool(
    "remove",
    `replacedBy: { tool: "issue", version: 2, changes: [backfilled("method", "remove")] },
    versions: { 1: { input: Type.Object({}) } }`,
  );
  merged.tool(
    "issue",
    `versions: { 1: { input: ${input('["get"]')} }, 2: { input: ${input('["get", "remove"]')} } }`,
  );
  await merged.must("gen");
  const box = (await merged.load()).createToolbox({ handlers: { issue: ({ method }) => method } });
  const [before, after] = await Promise.all([1, 2].map((issue) => box.start({ pins: { issue } })));
  expect(toTools(before, { olderNames: box }).remove_v1).toBeUndefined();
  expect(before.prepare({ name: "remove_v1" }).message).toBe(
    "remove is not one of this run's tools.",
  );
  const { remove_v1 } = toTools(after, { olderNames: box });
  expect(await remove_v1.execute({}, {})).toMatchObject({ result: "remove" });
});

test("a stored conversation keeps its outputs from before toolpin", async () => {
  const served = await run.dispatch({ name: "ticket_v2", arguments: newTicket });
  const earlier = [{ id: "T0" }, "Opened.", null, { ok: true, id: "T0" }, { ok: false }];
  const parts = [...earlier, served].map((output, index) => ({
    type: "tool-ticket",
    toolCallId: `c${index}`,
    state: "output-available",
    input: newTicket,
    output,
  }));
  const told = async (tools) => {
    const [, { content }] = await convertToModelMessages([{ role: "assistant", parts }], { tools });
    return content.map(({ output }) => output);
  };
  expect(await told(toTools(await toolbox.start({ scheme: "plain" })))).toEqual([
    ...(await told({})).slice(0, -1),
    { type: "text", value: '{"id":"T1","queue":"it"}' },
  ]);
});
