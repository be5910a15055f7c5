import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import type { ProjectTypes } from "../../core/catalog.js";
import { isRecord } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Toolbox } from "../../toolbox/types.js";
import { declaredAgent } from "../servers/agent.js";
import { isResponse, throwIfRefusal } from "../servers/refusals.js";
import { McpTools, type McpScheme } from "./tools.js";

type NameOf = (request: ServerContext) => string | undefined | Promise<string | undefined>;

export type ServeOptions<Context = undefined> = {
  /** Makes the handlers' context, for each call. Throw a `ProtocolError` to refuse the call. */
  context?: (request: ServerContext) => Context | Promise<Context>;
  /** `"stable"` in a stable project, and `"major"` in any other. */
  scheme?: McpScheme;
  /**
   * An agent in agents.ts: the client then lists and calls only its tools. Any other name is refused,
   * except in a project with no agents, where it is only a label.
   *
   * @example
   * agent: ({ http }) => (http?.authInfo?.scopes.includes("write") ? "support" : "research")
   */
  agent?: string | NameOf;
  /** Names a caller that has no `agent`, in counters and events. */
  label?: string | NameOf;
};

/** A toolbox in MCP's terms. `report` hears of the faults that the toolbox never sees. */
export class ServedTools {
  readonly #tools: McpTools;
  readonly #agent: ServeOptions["agent"];
  readonly #label: ServeOptions["label"];

  constructor(
    private readonly toolbox: Toolbox<ProjectTypes, unknown>,
    private readonly options: ServeOptions<unknown>,
    readonly report: (cause: unknown) => void,
  ) {
    const { agent, label, scheme } = options;
    this.#tools = new McpTools(toolbox, scheme);
    const hasAgents = toolbox.agents.length > 0;
    this.#agent = hasAgents ? agent : undefined;
    this.#label = hasAgents ? label : (agent ?? label);
    if (typeof this.#agent !== "function") declaredAgent(toolbox.agents, this.#agent);
  }

  /** The agents whose lists a client may get. Undefined stands for the default list. */
  get possibleAgents(): (string | undefined)[] {
    return typeof this.#agent === "function" ? [undefined, ...this.toolbox.agents] : [this.#agent];
  }

  owns(name: string): boolean {
    return this.#tools.owns(name);
  }

  async list(request: ServerContext): Promise<Tool[]> {
    try {
      return await this.#tools.list(await this.#agentOf(request));
    } catch (cause) {
      throw this.#forClient(cause, "The server could not list its tools.");
    }
  }

  async call(name: string, args: unknown, request: ServerContext): Promise<CallToolResult> {
    const { id, signal } = request.mcpReq;
    const caller = await this.#callerOf(request).catch((cause: unknown) => {
      throw this.#forClient(cause, "The server could not start the call, so nothing was done.");
    });
    if (isErrorResult(caller.context)) return caller.context;
    const answer = await this.#tools.call(
      { name, arguments: args, id },
      { ...caller, signal, mcp: request },
    );
    // The SDK checks the result before it sends it.
    if ("result" in answer) return answer.result as CallToolResult;
    const { code, message, data } = answer.error;
    throw new ProtocolError(code, message, data);
  }

  async #agentOf(request: ServerContext): Promise<string | undefined> {
    return declaredAgent(this.toolbox.agents, await nameIn(this.#agent, request));
  }

  async #callerOf(request: ServerContext): Promise<{ context: unknown; agent?: string }> {
    const context = await this.options.context?.(request);
    throwIfRefusal(context);
    if (isErrorResult(context)) return { context };
    const agent = (await this.#agentOf(request)) ?? (await nameIn(this.#label, request));
    return { context, agent };
  }

  /** The SDK would send any exception's text to the client. */
  #forClient(cause: unknown, message: string): ProtocolError {
    if (cause instanceof ProtocolError) return cause;
    if (isResponse(cause)) {
      const refusal = `The server refused the request, with status ${cause.status}.`;
      return new ProtocolError(ProtocolErrorCode.InvalidRequest, refusal);
    }
    if (cause instanceof ToolpinError && cause.code === "routing_unavailable") {
      const wait = "The server does not know yet which tools it may serve. Try again later.";
      const data = { error: cause.code, retryable: true };
      return new ProtocolError(ProtocolErrorCode.InternalError, wait, data);
    }
    this.report(cause);
    return new ProtocolError(ProtocolErrorCode.InternalError, message);
  }
}

function nameIn(option: string | NameOf | undefined, request: ServerContext): ReturnType<NameOf> {
  return typeof option === "function" ? option(request) : option;
}

/** How a `tools/call` handler refuses, and so how a check that was moved to `context` may. */
function isErrorResult(value: unknown): value is CallToolResult {
  return isRecord(value) && "isError" in value && value.isError === true && "content" in value;
}
