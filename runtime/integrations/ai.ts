import { jsonSchema, type Tool, type ToolSet } from "ai";
import installed from "ai/package.json" with { type: "json" };
import type { Format, ProjectTypes } from "../core/catalog.js";
import { isRecord, own, type Json } from "../core/json.js";
import { PROVIDERS, replyText, toReply } from "../providers/index.js";
import type { Prepared, ToolCall } from "../toolbox/types.js";
import { decisionOn } from "./frameworks/ai-approval.js";
import { InputWatcher } from "./frameworks/ai-inputs.js";
import type { RunTool, RunTools, Served } from "./frameworks/ai-types.js";
import {
  alreadyParsed,
  bridgeTo,
  type Bridge,
  type Decision,
  type FrameworkOptions,
  type RunInAnyFormat,
  type Trailing,
} from "./frameworks/bridge.js";
import type { Declaration } from "./frameworks/declarations.js";
import { withoutItsText } from "./frameworks/host-exceptions.js";
import { blocksWithImages } from "./frameworks/images.js";
import { majorOf, requireRelease } from "./frameworks/releases.js";

export { approvalResponse } from "./frameworks/ai-approval.js";
export { stopReasonMiddleware } from "./frameworks/ai-stop-reasons.js";
export type { RunTools } from "./frameworks/ai-types.js";
export type { FrameworkOptions } from "./frameworks/bridge.js";
export type { ApprovalRules } from "./frameworks/rules.js";

type ModelOutput = Awaited<ReturnType<NonNullable<Tool["toModelOutput"]>>>;
type OutputPart = Extract<ModelOutput, { type: "content" }>["value"][number];

/** Earlier releases run the calls of a response that was cut off. */
const OLDEST_RELEASES = ["6.0.260", "7.0.70"];

/**
 * A run's tools for the AI SDK, by the names that the model sees. A tool's output is the result of
 * `dispatch`. A failure is thrown: its message is for the model, and its `cause` is the failure.
 *
 * @example
 * await generateText({ model, messages, tools: toTools(run), stopWhen: stepCountIs(10) });
 */
export function toTools<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
  ...[options]: Trailing<P, Context>
): RunTools<P> {
  requireRelease("toolpin/ai", installed, OLDEST_RELEASES);
  const bridge = bridgeTo(run, options);
  const inputs = new InputWatcher(bridge);
  const thrown: unknown[] = [];
  const tools = Object.fromEntries(
    bridge.declarations.map((declared) => [declared.name, toTool(bridge, inputs, declared)]),
  );
  for (const each of [bridge, ...Object.values(tools).map((tool) => tool.inputSchema)])
    thrownIn.set(each, thrown);
  const hasHidden = options?.olderNames !== undefined || bridge.hasWithdrawn;
  const served = hasHidden ? withHiddenNames(bridge, inputs, tools) : tools;
  // `P` describes the run's own catalog.
  return served as RunTools<P>;
}

/** The exceptions for the host, by bridge and by each tool's schema, which a copy of the tool keeps. */
const thrownIn = new WeakMap<object, unknown[]>();

/**
 * The SDK catches whatever a tool throws. This throws the first exception that the toolbox's
 * `rethrow` chose in these tools since it was last called, if any.
 *
 * @example
 * await generateText({ model, tools, messages, prepareStep: () => rethrowFrom(tools) });
 */
export function rethrowFrom(tools: ToolSet): undefined {
  const thrown = Object.values(tools).flatMap(
    (tool) => thrownIn.get(tool.inputSchema)?.splice(0) ?? [],
  );
  if (thrown.length > 0) throw thrown[0];
}

/**
 * What to show an approver: the final tool and its newest arguments, for the `toolCall` of a request
 * for approval. Give it the `olderNames` that `toTools` was given.
 */
export function prepareCall<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
  { toolName, input }: { toolName: string; input: unknown },
  { olderNames }: NoInfer<FrameworkOptions<P, Context>> = {},
): Prepared<P> {
  const prepared = bridgeTo(run, { olderNames }).prepare(callOf(toolName, input));
  // `P` describes the run's own catalog.
  return prepared as Prepared<P>;
}

function callOf(name: string, input: unknown, id?: string): ToolCall {
  return { name, arguments: alreadyParsed(input), id };
}

function toTool(
  bridge: Bridge,
  inputs: InputWatcher,
  { name, description, schema, strict, examples }: Declaration,
): RunTool {
  const { mayReachResponses, takesOnlyText } = PROVIDERS[bridge.format].inFrameworks;
  return {
    description,
    strict: strict ?? (mayReachResponses ? false : undefined),
    inputExamples: examples?.map((input) => ({ input })),
    inputSchema: jsonSchema(schema, { validate: inputs.validate }),
    ...inputs.hooks(name),
    execute: executor(bridge, inputs, name),
    ...(bridge.hasRuleFor(name) && { needsApproval: asker(bridge, inputs, name) }),
    toModelOutput({ output }: { output: unknown }) {
      if (!isServed(output)) return asStored(output);
      const reply = toReply(output);
      const blocks = takesOnlyText ? undefined : blocksWithImages(reply);
      if (blocks === undefined) return { type: "text", value: replyText(reply) };
      const value = blocks.map((block) =>
        block.type === "text" ? block : imagePart(block.mimeType, block.data),
      );
      return { type: "content", value };
    },
  };
}

function imagePart(mediaType: string, data: string): OutputPart {
  if (majorOf(installed.version) < 7) return { type: "image-data", mediaType, data };
  // AI SDK 7's spelling, which the types of 6 lack.
  return { type: "file", mediaType, data: { type: "data", data } } as unknown as OutputPart;
}

function isServed(output: unknown): output is Served {
  if (!isRecord(output)) return false;
  const { ok, tool, schema_version } = output;
  return ok === true && typeof tool === "string" && typeof schema_version === "number";
}

/** A stored conversation also holds outputs from before toolpin. They go as the SDK sent them then. */
function asStored(output: unknown): ModelOutput {
  if (typeof output === "string") return { type: "text", value: output };
  // It came out of a stored message, so it is JSON.
  return { type: "json", value: (output ?? null) as Json };
}

function executor(
  bridge: Bridge,
  inputs: InputWatcher,
  name: string,
): NonNullable<RunTool["execute"]> {
  return async function (this: RunTool | undefined, input, { toolCallId, abortSignal, messages }) {
    const call = callOf(name, input, toolCallId);
    inputs.endStep(messages);
    const failure = inputs.refusalOf(input);
    const decision: Decision | undefined =
      (failure && { type: "failed", failure }) ??
      withinRules(bridge, call, decisionOn(toolCallId, messages)) ??
      misread(bridge, call, this?.needsApproval);
    const { result, reply } = await bridge
      .answer(call, abortSignal, decision)
      .catch((error: unknown) => {
        thrownIn.get(bridge)?.push(error);
        throw withoutItsText(error);
      });
    if (!result.ok) throw new Error(reply.text, { cause: result });
    return result;
  };
}

/** Messages may come from a browser, so only a rule of `approve` opens a tool to their edits. */
function withinRules(bridge: Bridge, call: ToolCall, decision?: Decision): Decision | undefined {
  if (decision?.type !== "prepared" || bridge.hasRuleOn(decision.approved.tool)) return decision;
  if (!bridge.differsFrom(call, decision.approved)) return decision;
  return {
    type: "refused",
    message: "Other arguments were approved, and this tool takes no edits.",
  };
}

/** The `needsApproval` functions that stand for `approve`, and so read every version rightly. */
const askers = new WeakSet<object>();

function isAsker(needsApproval: RunTool["needsApproval"]): boolean {
  return typeof needsApproval === "function" && askers.has(needsApproval);
}

/** Under `stable` an older call has the shown name, and so was put to the user's own predicate. */
function misread(
  bridge: Bridge,
  call: ToolCall,
  needsApproval: RunTool["needsApproval"],
): Decision | undefined {
  if (typeof needsApproval !== "function" || isAsker(needsApproval) || !bridge.isOlder(call))
    return undefined;
  const message =
    "These are the arguments of an older version, which cannot be checked for approval.";
  return { type: "refused", message, hint: "Send the call again in the form that is listed." };
}

function asker(bridge: Bridge, inputs: InputWatcher, name: string): RunTool["needsApproval"] {
  const needsApproval: RunTool["needsApproval"] = async (input, { toolCallId, messages }) =>
    // AI SDK 6 asks again after a yes, and denies the call if the rule has been relaxed since.
    decisionOn(toolCallId, messages) !== undefined ||
    (inputs.refusalOf(input) === undefined &&
      (await bridge.check(callOf(name, input, toolCallId))).asks);
  askers.add(needsApproval);
  return needsApproval;
}

/** The SDK shows the model the keys that it can enumerate, but looks a call's tool up by name. */
function withHiddenNames(
  bridge: Bridge,
  inputs: InputWatcher,
  tools: Record<string, RunTool>,
): Record<string, RunTool> {
  const hidden = (name: string | symbol): PropertyDescriptor | undefined => {
    if (typeof name !== "string") return undefined;
    if (bridge.isRemoved(name) || bridge.isWithdrawn(name)) {
      const value = toTool(bridge, inputs, { name, schema: { type: "object" } });
      return { value, configurable: true, writable: true };
    }
    const shownName = bridge.shownName(name);
    const shown = shownName === undefined ? undefined : own(tools, shownName);
    if (shown === undefined) return undefined;
    // The user's own predicate was written for the shown arguments, and would misread older ones.
    const needsApproval = isAsker(shown.needsApproval)
      ? asker(bridge, inputs, name)
      : Boolean(shown.needsApproval);
    const { inputSchema, toModelOutput } = shown;
    const execute = executor(bridge, inputs, name);
    const value = { inputSchema, toModelOutput, needsApproval, execute, ...inputs.hooks(name) };
    return { value, configurable: true, writable: true };
  };
  return new Proxy(tools, {
    get: (target, name) => Reflect.get(target, name) ?? hidden(name)?.value,
    getOwnPropertyDescriptor: (target, name) =>
      Reflect.getOwnPropertyDescriptor(target, name) ?? hidden(name),
  });
}
