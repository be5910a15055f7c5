import {
  tool,
  type FunctionTool,
  type RunToolApprovalItem,
  type ToolInputParameters,
  type ToolOutputImage,
  type ToolOutputText,
} from "@openai/agents";
import type { Format, ProjectTypes } from "../core/catalog.js";
import { endedEarly, PROVIDERS, replyText, type Reply } from "../providers/index.js";
import { readPins } from "../toolbox/runs/stored-pins.js";
import type { Prepared, Run } from "../toolbox/types.js";
import {
  alreadyParsed,
  bridgeTo,
  type Bridge,
  type Decision,
  type FrameworkOptions,
  type Trailing,
} from "./frameworks/bridge.js";
import type { Declaration } from "./frameworks/declarations.js";
import { blocksWithImages } from "./frameworks/images.js";

export { withStopReasons } from "./frameworks/agents-stop-reasons.js";
export type { ApprovalRules } from "./frameworks/rules.js";

type AgentsTool = FunctionTool<unknown, ToolInputParameters>;

/** The SDK finds a call's tool among those that it lists, so older names cannot be served. */
type NoOlderNames = { olderNames?: never };

export type AgentsOptions<P extends ProjectTypes = ProjectTypes, Context = undefined> = Omit<
  FrameworkOptions<P, Context>,
  "olderNames"
>;

/**
 * A run's tools for the OpenAI Agents SDK. A failure is the tool's output, as the model should see
 * it.
 *
 * @example
 * const run = await toolbox.start({ format: "openai-responses" });
 * const agent = new Agent({ name: "support", model: withStopReasons(model), tools: toTools(run) });
 */
export function toTools<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  ...[options]: Trailing<P, Context, NoOlderNames>
): AgentsTool[] {
  const bridge = bridgeTo(run, { context: options?.context, approve: options?.approve });
  const withdrawn = readPins(run.checkpoint()).filter((pin) => pin.isWithdrawn);
  return [
    ...bridge.declarations.map((one) => toTool(bridge, one, bridge.hasRuleFor(one.name))),
    // The SDK can neither load a state that calls an unlisted tool nor, by default, go on after such a call.
    ...withdrawn.map(({ name }) => toTool(bridge, standIn(name), false)),
  ];
}

/** What to show an approver: the final tool and its newest arguments, for one of a result's `interruptions`. */
export function prepareCall<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  interruption: Pick<RunToolApprovalItem, "name" | "arguments">,
): Prepared<P> {
  return run.prepare({ name: interruption.name ?? "", arguments: interruption.arguments });
}

function standIn(name: string): Declaration {
  const description = "This tool is unavailable for now. Do not call it.";
  return { name, description, schema: { type: "object", properties: {} } };
}

function toTool(bridge: Bridge, declared: Declaration, hasRule: boolean): AgentsTool {
  const { name, description = "", schema, strict = false } = declared;
  // The SDK sends any schema on as it is, though its type asks for keywords that some lack.
  const parameters = schema as AgentsTool["parameters"] & { additionalProperties: true };
  // `tool` would rewrite the name and a strict schema, and strip nulls from the arguments. So it
  // gives only the SDK's defaults, among them the one way to say that a tool never needs approval.
  const defaults = tool<ToolInputParameters, unknown, unknown>({
    name,
    description,
    parameters,
    strict: false,
    execute: () => "",
  });
  return {
    ...defaults,
    name,
    strict,
    ...(hasRule && {
      needsApproval: async (_context, input, id) =>
        (await bridge.check({ name, arguments: alreadyParsed(input), id })).asks,
    }),
    async invoke(runContext, input, { toolCall, signal } = {}) {
      const id = toolCall?.callId;
      const cutOff = toolCall?.status === "completed" ? undefined : toolCall?.status;
      const isApproved =
        id !== undefined && runContext.isToolApproved({ toolName: name, callId: id });
      const decision: Decision | undefined =
        cutOff !== undefined
          ? { type: "failed", failure: endedEarly(cutOff) }
          : isApproved
            ? { type: "as-sent" }
            : undefined;
      const { reply } = await bridge.answer({ name, arguments: input, id }, signal, decision);
      return outputOf(reply, bridge.format);
    },
  };
}

function outputOf(reply: Reply, format: Format): string | (ToolOutputText | ToolOutputImage)[] {
  const blocks = PROVIDERS[format].inFrameworks.takesOnlyText ? undefined : blocksWithImages(reply);
  if (blocks === undefined) return replyText(reply);
  return blocks.map((block) =>
    block.type === "text"
      ? { type: "text", text: block.text }
      : { type: "image", image: { data: block.data, mediaType: block.mimeType } },
  );
}
