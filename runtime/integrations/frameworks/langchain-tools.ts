// A run's tools and their answers, as LangChain's objects.
import { parseCallbackConfigArg } from "@langchain/core/callbacks/manager";
import { ToolMessage, type AIMessage, type MessageContent } from "@langchain/core/messages";
import {
  DynamicStructuredTool,
  type StructuredTool,
  type ToolRunnableConfig,
} from "@langchain/core/tools";
import type { Format } from "../../core/catalog.js";
import { PROVIDERS, replyText, type Reply } from "../../providers/index.js";
import { alreadyParsed, type Bridge, type Decision, type FrameworkCall } from "./bridge.js";
import type { Declaration } from "./declarations.js";
import { isForHost, isGraphPause, throwForHost, withoutItsText } from "./host-exceptions.js";
import { blocksWithImages } from "./images.js";
import { asSent, callingMessage, callsIn, madeCall } from "./langchain-calls.js";
import { fieldsFor } from "./langchain-fields.js";
import { afterApproval, messageInNodeInput } from "./langgraph.js";

export type StreamOptions = {
  /**
   * Says that the model's responses are never streamed, so LangChain cannot have closed a call's
   * JSON. A call then runs without proof that it is whole, as in a bare `tool.invoke(call)`.
   */
  neverStreamed?: boolean;
};

export type RespondOptions = StreamOptions & {
  signal?: AbortSignal;
  /** For calls to tools that are not toolpin's: answer `unknown_tool`, the default, or leave them. */
  otherTools?: "refuse" | "skip";
};

export async function answerAll(
  bridge: Bridge,
  message: AIMessage,
  options?: RespondOptions,
): Promise<ToolMessage[]> {
  const answers: ToolMessage[] = [];
  for (const call of callsIn(bridge, message)) {
    if (options?.otherTools === "skip" && !bridge.owns(call.name)) continue;
    const serve = (decision?: Decision): Promise<ToolMessage> =>
      answer(bridge, call, options?.signal, decision);
    answers.push(await afterApproval(bridge, call, message, serve));
  }
  return answers;
}

/** For `wrapToolCall`, which lets exceptions out: answers a name that the agent has no tool for. */
export function unlistedTool(bridge: Bridge, name: string): StructuredTool {
  return new RunTool(bridge, { name, schema: { type: "object" } });
}

export function toolsOf(bridge: Bridge): StructuredTool[] {
  return bridge.declarations.map((declared) => new ListedTool(bridge, declared));
}

async function answer(
  bridge: Bridge,
  call: FrameworkCall,
  signal?: AbortSignal,
  decision?: Decision,
): Promise<ToolMessage> {
  const { result, reply } = await bridge.answer(call, signal, decision).catch(throwForHost);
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

/** A tool node shows the model the message of whatever a tool throws, unless that is an interrupt. */
class ListedTool extends RunTool {
  override async call(...[args, configArg, tags]: Parameters<RunTool["call"]>) {
    const { toolCall }: ToolRunnableConfig = parseCallbackConfigArg(configArg);
    return super.call(args, configArg, tags).catch((error: unknown) => {
      const isShown = toolCall !== undefined && isForHost(error) && !isGraphPause(error);
      throw isShown ? withoutItsText(error) : error;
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
