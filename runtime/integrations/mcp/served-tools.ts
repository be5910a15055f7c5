import { isRecord, type Json } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { isMcpProtocolError, isSdkError } from "../../toolbox/dispatch/mcp/signals.js";
import { internalsOf } from "../../toolbox/internals.js";
import type { Routes } from "../../toolbox/resolve/routes.js";
import { declaredAgent } from "../servers/agent.js";
import { isResponse, throwIfRefusal } from "../servers/refusals.js";
import { INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, type Fields } from "./json-rpc.js";
import { ParamHeaderCheck, type HeaderMismatch, type HeaderReader } from "./param-headers.js";
import { identityOf, type SdkRequest } from "./sdk.js";
import { resultOfTask, Tasks } from "./tasks.js";
import { McpProtocolError, McpTools, type McpScheme, type McpTool } from "./tools.js";
import { watchLists, type AnyToolbox } from "./watch-lists.js";

type NameOf<Request> = (request: Request) => string | undefined | Promise<string | undefined>;

export type OptionsFor<Context, Request> = {
  /** Makes the handlers' context, for each call. Throw a protocol error to refuse the call. */
  context?: (request: Request) => Context | Promise<Context>;
  /** `"stable"` in a stable project, and `"major"` in any other. */
  scheme?: McpScheme;
  /**
   * An agent in agents.ts: the client then lists and calls only its tools. Any other name is
   * refused, except in a project with no agents, where it is only a label.
   *
   * @example
   * serve(server, toolbox, {
   *   agent: ({ http }) => (http?.authInfo?.scopes.includes("write") ? "support" : "research"),
   * });
   */
  agent?: string | NameOf<Request>;
  /** Names a caller that has no `agent`, in counters and events. */
  label?: string | NameOf<Request>;
  /**
   * Whether this caller may list and call a tool, of the toolbox or of the server's own. `tool` is
   * its name with no version. Only `true` allows it.
   */
  filter?: (tool: string, request: Request) => boolean | Promise<boolean>;
};

type Options = OptionsFor<unknown, SdkRequest>;
type Call = { name: string; arguments: Fields; wantsTask: boolean };
type Caller = { context: unknown; agent?: string; allowed?: ReadonlySet<string> };

/** Over HTTP a server may last for one request. This outlives it. */
type Kept = { tasks: Tasks; headers: Partial<Record<McpScheme, ParamHeaderCheck>> };
const keptByToolbox = new WeakMap<Routes, Kept>();

/** A toolbox with the options of one `serve`. `report` hears of the faults that the toolbox never sees. */
export class ServedTools {
  readonly tasks: Tasks;
  readonly #tools: McpTools;
  readonly #routes: Routes;
  readonly #headers: ParamHeaderCheck;
  readonly #agent: Options["agent"];
  readonly #label: Options["label"];

  constructor(
    private readonly toolbox: AnyToolbox,
    private readonly options: Options,
    readonly report: (cause: unknown) => void,
  ) {
    const { agent, label, scheme } = options;
    this.#tools = new McpTools(toolbox, scheme);
    this.#routes = internalsOf(toolbox).routes;
    const kept: Kept = keptByToolbox.get(this.#routes) ?? { tasks: new Tasks(), headers: {} };
    keptByToolbox.set(this.#routes, kept);
    this.tasks = kept.tasks;
    const chosen = this.#tools.scheme;
    this.#headers = kept.headers[chosen] ??= new ParamHeaderCheck(this.#routes, chosen);
    const hasAgents = toolbox.agents.length > 0;
    this.#agent = hasAgents ? agent : undefined;
    this.#label = hasAgents ? label : (agent ?? label);
    if (typeof this.#agent !== "function") declaredAgent(toolbox.agents, this.#agent);
  }

  get hasAuthorize(): boolean {
    return this.toolbox.hasAuthorize;
  }

  get hasFilter(): boolean {
    return this.options.filter !== undefined;
  }

  /** A fixed agent counts, since a server that is made for each request may choose it by the caller. */
  get variesByCaller(): boolean {
    return this.hasFilter || this.#agent !== undefined;
  }

  owns(name: string): boolean {
    return this.#tools.owns(name);
  }

  watchLists(listener: () => unknown): () => void {
    const agent = this.#agent;
    const agents = typeof agent === "function" ? [undefined, ...this.toolbox.agents] : [agent];
    return watchLists(this.toolbox, agents, listener);
  }

  headerMismatch(params: Fields = {}, headers: HeaderReader): HeaderMismatch | undefined {
    // They were read from an HTTP body.
    return this.#headers.mismatch(String(params.name), params.arguments as Json, headers);
  }

  async allows(tool: string, request: SdkRequest): Promise<boolean> {
    const { filter } = this.options;
    try {
      const verdict: unknown = filter === undefined || (await filter(tool, request));
      return verdict === true;
    } catch (cause) {
      throw this.#forClient(cause, "The server could not tell which tools this caller may use.");
    }
  }

  async list(request: SdkRequest): Promise<McpTool[]> {
    try {
      return await this.#tools.list(await this.#agentOf(request), await this.#allowed(request));
    } catch (cause) {
      throw this.#forClient(cause, "The server could not list its tools.");
    }
  }

  async call({ name, arguments: args, wantsTask }: Call, request: SdkRequest): Promise<Fields> {
    const { id, signal } = identityOf(request);
    const caller = await this.#callerOf(request).catch((cause: unknown) => {
      throw this.#forClient(cause, "The server could not start the call, so nothing was done.");
    });
    if (isErrorResult(caller.context)) return caller.context;
    const answer = await this.#tools
      .call({ name, arguments: args, id }, { ...caller, signal, mcp: request })
      .catch((cause: unknown) => {
        throw this.#forClient(cause, "The tool failed while it was running.");
      });
    if ("error" in answer) {
      const { code, message, data } = answer.error;
      // v2 knows its own errors by their class.
      throw answer.thrown ?? new McpProtocolError(code, message, data);
    }
    const result: Fields = { ...answer.result };
    const { finish } = answer;
    const store = "mcpReq" in request ? undefined : request.taskStore;
    if (finish === undefined) {
      // A client that asked for a task can read only a task or an error.
      if (!wantsTask || store === undefined || result.isError !== true) return result;
      throw new McpProtocolError(INVALID_PARAMS, textOf(result));
    }
    this.tasks.add(result, finish);
    if (wantsTask || store === undefined || !isRecord(result.task)) return result;
    return { ...finish(await resultOfTask(store, String(result.task.taskId), signal)) };
  }

  async #agentOf(request: SdkRequest): Promise<string | undefined> {
    return declaredAgent(this.toolbox.agents, await nameIn(this.#agent, request));
  }

  async #allowed(request: SdkRequest): Promise<ReadonlySet<string> | undefined> {
    if (!this.hasFilter) return undefined;
    const names = [...this.#routes.tools.keys()];
    const verdicts = await Promise.all(names.map((name) => this.allows(name, request)));
    return new Set(names.filter((_, index) => verdicts[index]));
  }

  async #callerOf(request: SdkRequest): Promise<Caller> {
    const context = await this.options.context?.(request);
    throwIfRefusal(context);
    if (isErrorResult(context)) return { context };
    const agent = (await this.#agentOf(request)) ?? (await nameIn(this.#label, request));
    return { context, agent, allowed: await this.#allowed(request) };
  }

  /** The SDK would send any exception's text to the client. */
  #forClient(cause: unknown, message: string): Error {
    if (cause instanceof Error && (isMcpProtocolError(cause) || isSdkError(cause))) return cause;
    if (isResponse(cause)) {
      const refusal = `The server refused the request, with status ${cause.status}.`;
      return new McpProtocolError(INVALID_REQUEST, refusal);
    }
    if (cause instanceof ToolpinError && cause.code === "routing_unavailable") {
      const wait = "The server does not know yet which tools it may serve. Try again later.";
      return new McpProtocolError(INTERNAL_ERROR, wait, { error: cause.code, retryable: true });
    }
    this.report(cause);
    return new McpProtocolError(INTERNAL_ERROR, message);
  }
}

function nameIn(option: Options["agent"], request: SdkRequest): ReturnType<NameOf<SdkRequest>> {
  return typeof option === "function" ? option(request) : option;
}

/** How a `tools/call` handler refuses, and so how a check that was moved to `context` may. */
function isErrorResult(value: unknown): value is Fields {
  return isRecord(value) && value.isError === true && "content" in value;
}

function textOf({ content }: Fields): string {
  const blocks: { text?: string }[] = Array.isArray(content) ? content : [];
  return blocks.flatMap(({ text }) => text ?? []).join("\n");
}
