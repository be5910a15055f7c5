import type { AIMessage, ToolMessage } from "@langchain/core/messages";
import installed from "@langchain/core/package.json" with { type: "json" };
import type { StructuredTool } from "@langchain/core/tools";
import type { Format, ProjectTypes } from "../core/catalog.js";
import {
  bridgeTo,
  type Bridge,
  type FrameworkOptions,
  type RunInAnyFormat,
  type Trailing,
} from "./frameworks/bridge.js";
import { isGraphPause } from "./frameworks/host-exceptions.js";
import {
  answerAll,
  toolsOf,
  unlistedTool,
  type RespondOptions,
  type StreamOptions,
} from "./frameworks/langchain-tools.js";
import { requireRelease } from "./frameworks/releases.js";

export type { FrameworkOptions } from "./frameworks/bridge.js";
export type { ApprovalRequest } from "./frameworks/langchain-review.js";
export type { ApprovalRules } from "./frameworks/rules.js";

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
 *
 * @example
 * const agent = createAgent({ model, tools: toTools(run) });
 */
export function toTools<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
  ...[options]: Trailing<P, Context, StreamOptions>
): StructuredTool[] {
  return toolsOf(checkedBridge(run, options));
}

/**
 * The same tools as middleware for `createAgent`, which is what lets it serve `olderNames`.
 *
 * @example
 * const agent = createAgent({ model, middleware: [toMiddleware(run, { olderNames: toolbox })] });
 */
export function toMiddleware<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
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
      return handler({ ...request, tool: unlistedTool(bridge, name) });
    },
  };
}

/**
 * For a loop of your own: answers each call in a message, in turn, with the messages to append.
 *
 * @example
 * const message = await model.bindTools(toTools(run)).invoke(messages);
 * messages.push(message, ...(await respond(run, message)));
 */
export async function respond<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
  message: AIMessage,
  ...[options]: Trailing<P, Context, RespondOptions>
): Promise<ToolMessage[]> {
  return answerAll(checkedBridge(run, options), message, options);
}

function checkedBridge<P extends ProjectTypes, Context, F extends Format>(
  run: RunInAnyFormat<P, Context, F>,
  options?: FrameworkOptions<P, Context>,
): Bridge {
  requireRelease("toolpin/langchain", installed, ["1.0.0"]);
  return bridgeTo(run, options, isGraphPause);
}
