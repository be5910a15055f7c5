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
import { FOR_REPLY, mcpResult, toReplyWithNoRun } from "../../providers/index.js";
import { internalsOf } from "../../toolbox/internals.js";
import { choice } from "../../toolbox/options.js";
import type { Routes } from "../../toolbox/resolve/routes.js";
import type { Bundle, DispatchOptions, Toolbox } from "../../toolbox/types.js";
import { declaredAgent } from "../servers/agent.js";
import { isResponse, throwIfRefusal } from "../servers/refusals.js";
import { isRolledBack, withoutDeprecation } from "../servers/rollback.js";
import { forClients, forEveryMajor } from "./output-schema.js";

// Not "plain": a client holds no run, so nothing would say which version it was shown.
const MCP_SCHEMES = ["stable", "major", "suffix", "tagged"] as const;
type McpScheme = (typeof MCP_SCHEMES)[number];

const LISTED_ONLY = { listedOnly: true };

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
  readonly #scheme: McpScheme;
  readonly #routes: Routes;
  readonly #agent: ServeOptions["agent"];
  readonly #label: ServeOptions["label"];

  constructor(
    private readonly toolbox: Toolbox<ProjectTypes, unknown>,
    private readonly options: ServeOptions<unknown>,
    readonly report: (cause: unknown) => void,
  ) {
    const { agent, label, scheme = toolbox.scheme === "stable" ? "stable" : "major" } = options;
    this.#scheme = choice("scheme", scheme, MCP_SCHEMES);
    this.#routes = internalsOf(toolbox).routes;
    const hasAgents = toolbox.agents.length > 0;
    this.#agent = hasAgents ? agent : undefined;
    this.#label = hasAgents ? label : (agent ?? label);
    if (typeof this.#agent !== "function") declaredAgent(toolbox.agents, this.#agent);
  }

  /** The agents whose lists a client may get. Undefined stands for the default list. */
  get possibleAgents(): (string | undefined)[] {
    return typeof this.#agent === "function" ? [undefined, ...this.toolbox.agents] : [this.#agent];
  }

  /** Also a spelling that was never listed: it is unknown, and must not reach a tool of the server's. */
  owns(name: string): boolean {
    const has: (name: string, naming: DispatchOptions) => boolean = this.toolbox.has;
    return has(name, { scheme: this.#scheme });
  }

  async list(request: ServerContext): Promise<Tool[]> {
    const { tools, pins } = await this.#bundleFor(request).catch((cause: unknown) => {
      throw this.#forClient(cause, "The server could not list its tools.");
    });
    return tools.map((tool) => {
      const { outputSchema: own, ...rest } = tool;
      const listed = this.#routes.find({ tool: tool.name, version: Reflect.get(pins, tool.name) });
      const schema = own && listed && this.#scheme === "stable" ? forEveryMajor(own, listed) : own;
      return schema ? { ...tool, outputSchema: forClients(schema) } : rest;
    });
  }

  async call(name: string, args: unknown, request: ServerContext): Promise<CallToolResult> {
    const { id, signal } = request.mcpReq;
    const scheme = this.#scheme;
    const caller = await this.#callerOf(request).catch((cause: unknown) => {
      throw this.#forClient(cause, "The server could not start the call, so nothing was done.");
    });
    if (isErrorResult(caller.context)) return caller.context;
    const result = await this.toolbox.dispatch(
      { name, arguments: args, id: String(id) },
      { ...caller, signal, scheme, ...LISTED_ONLY, ...FOR_REPLY },
    );
    // The specification wants a protocol error for an unknown tool. A name that once worked gets a
    // result instead, since clients show those to the model, which can then use the replacement.
    if (!result.ok && result.error === "unknown_tool" && result.tool === undefined) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${result.message} ${result.hint}`);
    }
    const hasNoNews = isRolledBack(this.#routes, scheme, name, result);
    return mcpResult(toReplyWithNoRun(hasNoNews ? withoutDeprecation(result) : result));
  }

  async #bundleFor(request: ServerContext): Promise<Bundle<ProjectTypes, "mcp">> {
    const agent = await this.#agentOf(request);
    return this.toolbox.list({ format: "mcp", scheme: this.#scheme, agent });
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
