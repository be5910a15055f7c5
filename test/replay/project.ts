import { Scratch } from "../support/scratch.js";

/** Tools whose steps cover each way in which a call or a result can change. */
export async function replayProject() {
  const project = new Scratch({
    "definitions/agents.ts": `import { defineAgents } from "toolpin";
export default defineAgents({ legacy: { ticket: 1, search: 1 } });`,
    "definitions/invoice/adapters/v1-to-v2.ts": `import { refuse } from "toolpin";
export const upgrade = ({ dollars }) => {
  if (dollars < 0) refuse("Use a credit note.");
  return { cents: dollars * 100 };
};
export const downgrade = ({ total }) => ({ total: total / 100 });
`,
  });
  project.tool(
    "ticket",
    `versions: {
      1: {
        input: Type.Object({ title: Type.String(), body: Type.Optional(Type.String()) }),
        output: Type.Object({
          rows: Type.Array(Type.Object({ key: Type.String(), state: Type.Union([Type.Literal("new"), Type.Literal("done")]) })),
          queue: Type.String(),
        }),
      },
      2: {
        input: Type.Object({ title: Type.String(), details: Type.Optional(Type.String()), priority: Type.String() }),
        output: Type.Object({
          rows: Type.Array(Type.Object({ id: Type.String(), state: Type.Union([Type.Literal("open"), Type.Literal("done")]) })),
        }),
        changes: [
          renamed("body", "details"),
          backfilled("priority", "low"),
          renamed("rows[].key", "rows[].id", { side: "output" }),
          renamedValues("rows[].state", { new: "open" }, { side: "output" }),
          backfilled("queue", "main", { side: "output" }),
        ],
      },
    },`,
  );
  project.tool(
    "search",
    `versions: {
      1: { input: Type.Object({ foo: Type.Object({ value: Type.Number() }), limit: Type.Optional(Type.Integer({ default: 10 })), page: Type.Optional(Type.Integer({ default: 1 })) }) },
      2: {
        input: Type.Object({ bar: Type.Object({ value: Type.Number() }), limit: Type.Optional(Type.Integer({ default: 100 })), page: Type.Optional(Type.Integer({ default: 1 })) }),
        changes: [renamed("foo", "bar")],
      },
    },`,
  );
  project.tool(
    "invoice",
    `versions: {
      1: { input: Type.Object({ dollars: Type.Number({ minimum: -5, maximum: 500, multipleOf: 0.01 }) }), output: Type.Object({ total: Type.Integer() }) },
      2: { input: Type.Object({ cents: Type.Integer() }), output: Type.Object({ total: Type.Integer() }), impact: "breaking" },
    },`,
  );
  project.tool(
    "find",
    `replacedBy: { tool: "search", version: 1 },
    unversioned: [1],
    versions: { 1: { input: Type.Object({ foo: Type.Object({ value: Type.Number() }) }) } },`,
  );
  await project.must("gen");
  return project;
}

export const jsonLines = (...values) =>
  values.map((value) => `${JSON.stringify(value)}\n`).join("");

type Turn = { name: string; args: unknown; result: unknown; id?: string; failed?: boolean };

const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));

/** One turn of parallel calls with their results, in each provider's shape. */
export const CONVERSATIONS = {
  "openai-chat": (turns: Turn[]) => [
    { role: "user", content: "Go." },
    {
      role: "assistant",
      tool_calls: turns.map(({ id, name, args }) => ({
        id,
        type: "function",
        function: { name, arguments: text(args) },
      })),
    },
    ...turns.map(({ id, name, result, failed }) => ({
      role: "tool",
      tool_call_id: id,
      name,
      content: failed ? `Error: ${text(result)}` : text(result),
    })),
  ],
  "openai-responses": (turns: Turn[]) => [
    { type: "reasoning", id: "rs_1", encrypted_content: "gAAA" },
    ...turns.map(({ id, name, args }) => ({
      type: "function_call",
      id: "fc_1",
      call_id: id,
      name,
      arguments: text(args),
    })),
    ...turns.map(({ id, result, failed }) => ({
      type: "function_call_output",
      call_id: id,
      output: text(failed ? { error: "tool_error" } : result),
    })),
  ],
  anthropic: (turns: Turn[]) => [
    {
      role: "assistant",
      content: [
        { type: "thinking", thinking: "Hm.", signature: "EqQB" },
        ...turns.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
      ],
    },
    {
      role: "user",
      content: turns.map(({ id, result, failed }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: [{ type: "text", text: text(result) }],
        is_error: failed === true,
      })),
    },
  ],
  gemini: (turns: Turn[]) => [
    {
      role: "model",
      parts: turns.map(({ name, args }) => ({
        functionCall: { name, args },
        thoughtSignature: "CiQB",
      })),
    },
    {
      role: "user",
      parts: turns.map(({ name, result, failed }) => ({
        functionResponse: { name, response: failed ? { error: result } : { output: result } },
      })),
    },
  ],
  bedrock: (turns: Turn[]) => [
    {
      role: "assistant",
      content: turns.map(({ id, name, args }) => ({
        toolUse: { toolUseId: id, name, input: args },
      })),
    },
    {
      role: "user",
      content: turns.map(({ id, result, failed }) => ({
        toolResult: {
          toolUseId: id,
          content: [typeof result === "string" ? { text: result } : { json: result }],
          status: failed ? "error" : "success",
        },
      })),
    },
  ],
};
