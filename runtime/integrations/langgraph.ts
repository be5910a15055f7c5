import {
  AIMessage,
  RemoveMessage,
  type BaseMessage,
  type ToolMessage,
} from "@langchain/core/messages";
import type { StructuredTool } from "@langchain/core/tools";
import {
  Annotation,
  Command,
  getConfig,
  MessagesAnnotation,
  REMOVE_ALL_MESSAGES,
  type LangGraphRunnableConfig,
} from "@langchain/langgraph";
import { z } from "zod/v4";
import type { ProjectTypes } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { StartOptions, Toolbox } from "../toolbox/types.js";
import type { Bridge } from "./frameworks/bridge.js";
import { callingMessage } from "./frameworks/langchain-calls.js";
import {
  answerAll,
  toolsOf,
  unlistedTool,
  type RespondOptions,
  type StreamOptions,
} from "./frameworks/langchain-tools.js";
import { Thread, type ThreadRun, type ThreadState } from "./frameworks/langgraph-thread.js";
import type { ApprovalRules } from "./frameworks/rules.js";

export type { ApprovalRequest } from "./frameworks/langchain-review.js";
export type { ThreadRun } from "./frameworks/langgraph-thread.js";
export type { ApprovalRules } from "./frameworks/rules.js";

/** Those of `start` apply to new threads. The thread's id is the `key`, unless one is given. */
export type GraphOptions<
  P extends ProjectTypes = ProjectTypes,
  Context = undefined,
> = StartOptions<P> &
  StreamOptions & {
    /** Which calls wait for a person, by the tool's own name and on its newest arguments. */
    approve?: ApprovalRules<P, Context>;
    /** Makes the handlers' context. By default it is the `context` that the graph was invoked with. */
    context?: (config: LangGraphRunnableConfig) => Context;
    /** Moves each thread to the newest versions before the model is next called, as in `migrate`. */
    to?: "newest";
    /** For a thread with no run in its state: the checkpoint that you stored beside it, if any. */
    storedCheckpoint?: (config: LangGraphRunnableConfig) => unknown;
  };

/** `MessagesAnnotation` with the thread's run. Spread its `spec` into a state of your own. */
export const ToolpinAnnotation = Annotation.Root({
  ...MessagesAnnotation.spec,
  toolpin: Annotation<ThreadRun | undefined>(),
});

type State = typeof ToolpinAnnotation.State;
type Update = { messages?: BaseMessage[]; toolpin?: ThreadRun };
type CallModel<S> = (
  tools: StructuredTool[],
  state: S,
  config: LangGraphRunnableConfig,
) => Promise<BaseMessage>;

type Nodes = {
  /** A node that calls the model with the run's tools, and the state's messages in their versions. */
  modelNode: <S extends State = State>(
    call: CallModel<S>,
  ) => (state: S, config: LangGraphRunnableConfig) => Promise<Update>;
  /** A node that answers the calls of the model's last message. */
  toolNode: (state: State, config: LangGraphRunnableConfig) => Promise<Update>;
};

/**
 * The nodes of a `StateGraph` whose state has `ToolpinAnnotation`'s keys.
 *
 * @example
 * const { modelNode, toolNode } = toNodes(toolbox, { agent: "support", format: "anthropic" });
 * const graph = new StateGraph(ToolpinAnnotation)
 *   .addNode("model", modelNode((tools, { messages }) => model.bindTools(tools).invoke(messages)))
 *   .addNode("tools", toolNode);
 */
export function toNodes<P extends ProjectTypes, Context>(
  toolbox: Toolbox<P, Context>,
  options: NoInfer<GraphOptions<P, Context>> & Pick<RespondOptions, "otherTools"> = {},
): Nodes {
  const threadIn = threadsOf(toolbox, options);
  return {
    modelNode: (call) => async (state, config) => {
      const { bridge, toolpin, messages, hasMoved } = await threadIn(state, config).forModel();
      const response = await call(toolsOf(bridge), { ...state, messages, toolpin }, config);
      return { toolpin, messages: [...(hasMoved ? replacedBy(messages) : []), response] };
    },
    async toolNode(state, config) {
      const message = state.messages.findLast((each) => AIMessage.isInstance(each));
      if (message === undefined) {
        const advice =
          "toolNode found no message from the model in the state. Run it after modelNode.";
        throw new ToolpinError("invalid_options", advice);
      }
      const bridge = await threadIn(state, config).forCalls(message);
      const { otherTools } = options;
      return { messages: await answerAll(bridge, message, { otherTools, signal: config.signal }) };
    },
  };
}

const stateSchema = z.object({ toolpin: z.custom<ThreadRun>().optional() });

type ModelRequest = {
  state: ThreadState;
  messages: BaseMessage[];
  tools: unknown[];
  modelSettings?: object;
};
type ToolRequest = { state: ThreadState; toolCall: { name: string; id?: string }; tool?: unknown };

/** The part of `createAgent`'s middleware that is used here. */
type Middleware = {
  name: string;
  stateSchema: typeof stateSchema;
  beforeModel: (state: ThreadState) => Promise<Update>;
  wrapModelCall: <Request extends ModelRequest>(
    request: Request,
    handler: (request: Request) => AIMessage | Promise<AIMessage>,
  ) => Promise<AIMessage | Command>;
  wrapToolCall: <Request extends ToolRequest>(
    request: Request,
    handler: (request: Request) => ToolMessage | Command | Promise<ToolMessage | Command>,
  ) => Promise<ToolMessage | Command>;
};

/**
 * Middleware for a `createAgent` that is built once. Each thread has its own run, in its state.
 *
 * @example
 * const middleware = [toMiddleware(toolbox, { agent: "support", format: "anthropic" })];
 * const agent = createAgent({ model, middleware, checkpointer: new MemorySaver() });
 */
export function toMiddleware<P extends ProjectTypes, Context>(
  toolbox: Toolbox<P, Context>,
  options: NoInfer<GraphOptions<P, Context>> = {},
): Middleware {
  const threadIn = threadsOf(toolbox, options);
  const bridgeFor = oneBridgeForEachTurn(threadIn);
  return {
    name: "toolpin",
    stateSchema,
    async beforeModel(state) {
      const { toolpin, messages, hasMoved } = await threadIn(state, getConfig()).forModel();
      return { toolpin, ...(hasMoved && { messages: replacedBy(messages) }) };
    },
    async wrapModelCall(request, handler) {
      const { bridge, toolpin, messages, hasMoved } = await threadIn(
        request.state,
        getConfig(),
      ).forModel();
      const response = await handler({
        ...request,
        tools: [...request.tools, ...toolsOf(bridge)],
        ...(hasMoved && { messages }),
        ...(toolpin.checkpoint.strict && {
          modelSettings: { strict: true, ...request.modelSettings },
        }),
      });
      if (!hasMoved && request.state.toolpin) return response;
      // The graph came here without `beforeModel`, as when it is resumed after the model failed.
      return new Command({ update: { toolpin, messages: replacedBy([...messages, response]) } });
    },
    async wrapToolCall(request, handler) {
      const { state, tool, toolCall } = request;
      const message = tool ? undefined : callingMessage(state, toolCall.id);
      if (message === undefined) return handler(request);
      const bridge = await bridgeFor(state, message);
      if (!bridge.owns(toolCall.name)) return handler(request);
      return handler({ ...request, tool: unlistedTool(bridge, toolCall.name) });
    },
  };
}

type ThreadIn = (state: ThreadState, config: LangGraphRunnableConfig) => Thread;

/** The calls of a turn must share a bridge, to keep their order and to ask the same questions. */
function oneBridgeForEachTurn(
  threadIn: ThreadIn,
): (state: ThreadState, message: AIMessage) => Promise<Bridge> {
  const turns = new WeakMap<BaseMessage[], { identity: unknown[]; bridge: Promise<Bridge> }>();
  return (state, message) => {
    const config = getConfig();
    const identity = [message, config.context, config.configurable?.thread_id];
    const known = turns.get(state.messages);
    if (known?.identity.every((part, index) => part === identity[index])) return known.bridge;
    const bridge = threadIn(state, config).forCalls(message);
    turns.set(state.messages, { identity, bridge });
    bridge.catch(() => turns.delete(state.messages));
    return bridge;
  };
}

function threadsOf<P extends ProjectTypes, Context>(
  typedToolbox: Toolbox<P, Context>,
  typedOptions: GraphOptions<P, Context>,
): ThreadIn {
  // Calls are untyped, so the project's types have nothing to check past this point.
  const toolbox = typedToolbox as unknown as Toolbox<ProjectTypes, unknown>;
  const options = typedOptions as GraphOptions<ProjectTypes, unknown>;
  const { approve, context, to, neverStreamed, storedCheckpoint, ...start } = options;
  return (state, config) =>
    new Thread(toolbox, state, {
      start,
      approve,
      to,
      neverStreamed,
      key: start.key ?? config.configurable?.thread_id?.toString(),
      context: context ? context(config) : config.context,
      storedCheckpoint: () => storedCheckpoint?.(config),
    });
}

function replacedBy(messages: BaseMessage[]): BaseMessage[] {
  return [new RemoveMessage({ id: REMOVE_ALL_MESSAGES }), ...messages];
}
