import { parseCallbackConfigArg } from "@langchain/core/callbacks/manager";
import { ToolMessage, type AIMessage, type MessageContent } from "@langchain/core/messages";
import installed from "@langchain/core/package.json" with { type: "json" };
import {
  DynamicStructuredTool,
  type StructuredTool,
  type ToolRunnableConfig,
} from "@langchain/core/tools";
import type { Format, ProjectTypes } from "../core/catalog.js";
import { PROVIDERS, replyText, type Reply } from "../providers/index.js";
import type { Run } from "../toolbox/types.js";
import {
  alreadyParsed,
  bridgeTo,
  type Bridge,
  type Decision,
  type FrameworkCall,
  type FrameworkOptions,
  type Trailing,
} from "./frameworks/bridge.js";
import type { Declaration } from "./frameworks/declarations.js";
import { blocksWithImages } from "./frameworks/images.js";
import { asSent, callingMessage, callsIn, madeCall } from "./frameworks/langchain-calls.js";
import { fieldsFor } from "./frameworks/langchain-fields.js";
import { afterApproval, messageInNodeInput } from "./frameworks/langgraph.js";
import { requireRelease } from "./frameworks/releases.js";

export type { FrameworkOptions } from "./frameworks/bridge.js";
export type { ApprovalRequest } from "./frameworks/langchain-review.js";
export type { ApprovalRules } from "./frameworks/rules.js";

type StreamOptions = {
  /**
   * Says that the model's responses are never streamed, so LangChain cannot have closed a call's
   * JSON. A call then runs without proof that it is whole, as in a bare `tool.invoke(call)`.
   */
  neverStreamed?: boolean;
};

type RespondOptions = StreamOptions & {
  signal?: AbortSignal;
  /** For calls to tools that are not toolpin's: answer `unknown_tool`, the default, or leave them. */
  otherTools?: "refuse" | "skip";
};

/** The part of `createAgent`'s middleware that is used here. */
type Middleware = {
  name: string;
  tools: StructuredTool[];
  wrapToolCall?: <Request extends { toolCall: { name: string }; tool?: unknown }, Result>(
    request: Request,
    handler: (request: Request) => Result,
  ) => Result;
};

/**
 * A run's tools for LangChain. A failure is a `ToolMessage` with the status `"error"`, and each
 * message's `artifact` is the result of `dispatch`.
 */
export function toTools<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  ...[options]: Trailing<P, Context, StreamOptions>
): StructuredTool[] {
  return toolsOf(checkedBridge(run, options));
}

/** The same tools as middleware for `createAgent`, which is what lets it serve `olderNames`. */
export function toMiddleware<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  ...[options]: Trailing<P, Context, StreamOptions>
): Middleware {
  const bridge = checkedBridge(run, options);
  const middleware = { name: "toolpin", tools: toolsOf(bridge) };
  if (options?.olderNames === undefined) return middleware;
  return {
    ...middleware,
    wrapToolCall(request, handler) {
      const { name } = request.toolCall;
      if (request.tool || (bridge.shownName(name) === undefined && !bridge.isRemoved(name)))
        return handler(request);
      return handler({
        ...request,
        tool: new RunTool(bridge, { name, schema: { type: "object" } }),
      });
    },
  };
}

/** For a loop of your own: answers each call in a message, in turn, with the messages to append. */
export async function respond<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  message: AIMessage,
  ...[options]: Trailing<P, Context, RespondOptions>
): Promise<ToolMessage[]> {
  const bridge = checkedBridge(run, options);
  const answers: ToolMessage[] = [];
  for (const call of callsIn(bridge, message)) {
    if (options?.otherTools === "skip" && !bridge.owns(call.name)) continue;
    const serve = (decision?: Decision): Promise<ToolMessage> =>
      answer(bridge, call, options?.signal, decision);
    answers.push(await afterApproval(bridge, call, message, serve));
  }
  return answers;
}

function checkedBridge<P extends ProjectTypes, Context, F extends Format>(
  run: Run<P, Context, F>,
  options?: FrameworkOptions<P, Context>,
): Bridge {
  requireRelease("toolpin/langchain", installed, ["1.0.0"]);
  return bridgeTo(run, options);
}

function toolsOf(bridge: Bridge): StructuredTool[] {
  return bridge.declarations.map((declared) => new RunTool(bridge, declared));
}

async function answer(
  bridge: Bridge,
  call: FrameworkCall,
  signal?: AbortSignal,
  decision?: Decision,
): Promise<ToolMessage> {
  const { result, reply } = await bridge.answer(call, signal, decision);
  return new ToolMessage({
    name: call.name,
    tool_call_id: call.id ?? "",
    status: result.ok ? "success" : "error",
    content: contentOf(reply, bridge.format),
    artifact: result,
  });
}

function contentOf(reply: Reply, format: Format): MessageContent {
  const { langChainBlock } = PROVIDERS[format].inFrameworks;
  return (langChainBlock && blocksWithImages(reply)?.map(langChainBlock)) ?? replyText(reply);
}

/** Shows the run's schema, but leaves checking to the toolbox, whose refusal says what to send. */
class RunTool extends DynamicStructuredTool {
  readonly #bridge: Bridge;

  constructor(bridge: Bridge, declared: Declaration) {
    super({ ...fieldsFor(declared, bridge.format), func: funcOf(bridge, declared.name) });
    this.#bridge = bridge;
  }

  override async call(...[args, configArg, tags]: Parameters<DynamicStructuredTool["call"]>) {
    const { name } = this;
    const bridge = this.#bridge;
    const config: ToolRunnableConfig = parseCallbackConfigArg(configArg);
    const { call, message } = await invoked(bridge, name, args, config);
    return afterApproval(bridge, call, message, (decision) => {
      // LangChain checks against `this.schema`, with no way to opt out. The rest of its `call` is wanted.
      const unchecked: this = Object.create(this, {
        schema: { value: {} },
        func: { value: funcOf(bridge, name, { call, decision }) },
      });
      // Wrapped, or arguments that hold `type: "tool_call"` would be taken for a whole call.
      return super.call.call(unchecked, { type: "tool_call", name, args }, config, tags);
    });
  }
}

/** The call that a tool was invoked with, and the message that made it, where that can be found. */
async function invoked(
  bridge: Bridge,
  name: string,
  args: unknown,
  config: ToolRunnableConfig,
): Promise<{ call: FrameworkCall; message?: AIMessage }> {
  // Bare arguments are the application's own, not a model's call.
  if (config.toolCall === undefined) return { call: { name, arguments: alreadyParsed(args) } };
  const parsed = { name, args, id: config.toolCall.id };
  const inState = callingMessage(Reflect.get(config, "state"), parsed.id);
  const message = inState ?? (await messageInNodeInput(parsed));
  // A call that a hand-written node has changed is asked about alone.
  const isOfTurn = inState !== undefined || (message !== undefined && madeCall(message, parsed));
  return { call: asSent(bridge, parsed, message), message: isOfTurn ? message : undefined };
}

function funcOf(
  bridge: Bridge,
  name: string,
  known?: { call: FrameworkCall; decision?: Decision },
): DynamicStructuredTool["func"] {
  return async (args: unknown, _manager, config: ToolRunnableConfig = {}) => {
    const { call } = known ?? (await invoked(bridge, name, args, config));
    const message = await answer(bridge, call, config.signal, known?.decision);
    if (config.toolCall !== undefined) return message;
    // Invoked with bare arguments, a LangChain tool returns its content, or throws.
    if (message.status === "error") throw new Error(message.text, { cause: message.artifact });
    return message.content;
  };
}
