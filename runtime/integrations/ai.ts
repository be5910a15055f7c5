import { jsonSchema, type Tool } from "ai";
import type { Format, ProjectTypes } from "../core/catalog.js";
import { isRecord, own, type Json } from "../core/json.js";
import { replyText, toReply } from "../providers/index.js";
import type { Run, ToolResult } from "../toolbox/types.js";
import {
  alreadyParsed,
  blocksWithImages,
  bridgeTo,
  type Bridge,
  type Declaration,
  type Trailing,
} from "./frameworks/bridge.js";

export type { FrameworkOptions } from "./frameworks/bridge.js";

type Served = Extract<ToolResult, { ok: true }>;
type RunTool = Tool<unknown, Served>;

/**
 * A run's tools for the AI SDK, by the names that the model sees. A tool's output is the result of
 * `dispatch`. A failure is thrown: its message is for the model, and its `cause` is the failure.
 */
export function toTools<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  ...[options]: Trailing<P, Context>
): Record<string, RunTool> {
  const bridge = bridgeTo(run, options);
  const tools = Object.fromEntries(
    bridge.declarations.map((declared) => [declared.name, toTool(bridge, declared)]),
  );
  return options?.olderNames === undefined ? tools : withOlderNames(bridge, tools);
}

function toTool(bridge: Bridge, { name, description, schema, strict }: Declaration): RunTool {
  return {
    description,
    strict,
    // With no `validate`, the SDK passes on any JSON, and the toolbox explains what is wrong with it.
    inputSchema: jsonSchema(schema),
    execute: executor(bridge, name),
    toModelOutput({ output }: { output: unknown }) {
      if (!isServed(output)) return asStored(output);
      const reply = toReply(output);
      const blocks = bridge.format === "openai-chat" ? undefined : blocksWithImages(reply);
      if (blocks === undefined) return { type: "text", value: replyText(reply) };
      const value = blocks.map((block) =>
        block.type === "text"
          ? block
          : { type: "image-data" as const, mediaType: block.mimeType, data: block.data },
      );
      return { type: "content", value };
    },
  };
}

function isServed(output: unknown): output is Served {
  if (!isRecord(output)) return false;
  const { ok, tool, schema_version } = output;
  return ok === true && typeof tool === "string" && typeof schema_version === "number";
}

/** A stored conversation also holds outputs from before toolpin. They go as the SDK sent them then. */
function asStored(output: unknown): ReturnType<NonNullable<Tool["toModelOutput"]>> {
  if (typeof output === "string") return { type: "text", value: output };
  // It came out of a stored message, so it is JSON.
  return { type: "json", value: (output ?? null) as Json };
}

function executor(bridge: Bridge, name: string): NonNullable<RunTool["execute"]> {
  return async (input, { toolCallId, abortSignal }) => {
    const call = { name, arguments: alreadyParsed(input), id: toolCallId };
    const { result, reply } = await bridge.answer(call, abortSignal);
    if (!result.ok) throw new Error(reply.text, { cause: result });
    return result;
  };
}

/** The SDK shows the model the keys that it can enumerate, but looks a call's tool up by name. */
function withOlderNames(bridge: Bridge, tools: Record<string, RunTool>): Record<string, RunTool> {
  const hidden = (name: string | symbol): PropertyDescriptor | undefined => {
    if (typeof name !== "string") return undefined;
    const shownName = bridge.shownName(name);
    const shown = shownName === undefined ? undefined : own(tools, shownName);
    if (shown === undefined) return undefined;
    // A predicate was written for the shown arguments, and would misread older ones.
    const needsApproval = Boolean(shown.needsApproval);
    const { inputSchema, toModelOutput } = shown;
    const value = { inputSchema, toModelOutput, needsApproval, execute: executor(bridge, name) };
    return { value, configurable: true, writable: true };
  };
  return new Proxy(tools, {
    get: (target, name) => Reflect.get(target, name) ?? hidden(name)?.value,
    getOwnPropertyDescriptor: (target, name) =>
      Reflect.getOwnPropertyDescriptor(target, name) ?? hidden(name),
  });
}
