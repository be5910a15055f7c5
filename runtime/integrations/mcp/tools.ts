// A toolbox in MCP's terms, with no SDK: `serve` and the proxy both answer through it.
import type { ProjectTypes } from "../../core/catalog.js";
import { FOR_REPLY, mcpResult, toReplyWithNoRun, type ToolList } from "../../providers/index.js";
import { asObjectSchema } from "../../providers/listing.js";
import { warningBlock } from "../../providers/replies/reply.js";
import { isToldInRun } from "../../providers/replies/warnings.js";
import {
  isMcpProtocolError,
  RPC_CODES,
  type RpcError,
} from "../../toolbox/dispatch/mcp/signals.js";
import type { McpExchange } from "../../toolbox/dispatch/mcp/types.js";
import { memberOf } from "../../toolbox/handlers.js";
import { internalsOf } from "../../toolbox/internals.js";
import { choice } from "../../toolbox/options.js";
import { isShown } from "../../toolbox/resolve/filtered.js";
import type { Routes } from "../../toolbox/resolve/routes.js";
import type { DispatchOptions, Toolbox, ToolResult } from "../../toolbox/types.js";
import { isRolledBack, withoutDeprecation } from "../servers/rollback.js";
import { forEveryMajor } from "./output-schema.js";
import type { Finish } from "./tasks.js";

export { asMcpResult, McpProtocolError } from "../../toolbox/dispatch/mcp/signals.js";

// Not "plain": a client holds no run, so nothing would say which version it was shown.
const MCP_SCHEMES = ["stable", "major", "suffix", "tagged"] as const;
export type McpScheme = (typeof MCP_SCHEMES)[number];

export type McpTool = ToolList<"mcp">[number];

export type McpCall = { name: string; arguments?: unknown; id?: string | number };

export type McpCaller = {
  context?: unknown;
  agent?: string;
  signal?: AbortSignal;
  /** Reaches the handler as `call.mcp`. */
  mcp?: unknown;
  /** The only tools that exist for this caller, by their own names. */
  allowed?: ReadonlySet<string>;
};

export type McpAnswer =
  | {
      result: object;
      /** The call became a task. Takes the task's final result, and returns what the client gets. */
      finish?: Finish;
    }
  | {
      /** A JSON-RPC error. */
      error: RpcError;
      /** The handler's own exception, if that is where the error came from. */
      thrown?: unknown;
    };

export class McpTools {
  readonly scheme: McpScheme;
  readonly #routes: Routes;

  constructor(
    private readonly toolbox: Toolbox<ProjectTypes, unknown>,
    scheme: McpScheme = toolbox.scheme === "stable" ? "stable" : "major",
  ) {
    this.scheme = choice("scheme", scheme, MCP_SCHEMES);
    this.#routes = internalsOf(toolbox).routes;
  }

  /** Also a spelling that was never listed: it is unknown, and must not reach a tool of the server's. */
  owns(name: string): boolean {
    const has: (name: string, naming: DispatchOptions) => boolean = this.toolbox.has;
    return has(name, { scheme: this.scheme });
  }

  /** Throws what `toolbox.list` throws. */
  async list(agent?: string, allowed?: ReadonlySet<string>): Promise<McpTool[]> {
    const { scheme } = this;
    const { tools, pins, names } = await this.toolbox.list({ format: "mcp", scheme, agent });
    const hidden = new Set<string>();
    for (const [name, listedAs] of Object.entries(names)) {
      const tool = this.#routes.tools.get(name);
      if (allowed && !(tool && isShown(this.#routes, allowed, tool))) hidden.add(listedAs);
    }
    return tools
      .filter(({ name }) => !hidden.has(name))
      .map((tool) => {
        const { outputSchema: own, ...rest } = tool;
        const listed = this.#routes.find({
          tool: tool.name,
          version: Reflect.get(pins, tool.name),
        });
        const schema = own && listed && scheme === "stable" ? forEveryMajor(own, listed) : own;
        return schema ? { ...tool, outputSchema: asObjectSchema(schema) } : rest;
      });
  }

  /** Rejects only with what `rethrow` chooses. */
  async call({ name, arguments: args, id }: McpCall, caller: McpCaller = {}): Promise<McpAnswer> {
    const { scheme } = this;
    const { context, agent, signal } = caller;
    const exchange: McpExchange = { request: caller.mcp, allowed: caller.allowed };
    const options = { context, agent, signal, scheme, listedOnly: true, exchange, ...FOR_REPLY };
    const outcome = await this.toolbox.dispatch(
      { name, arguments: args, id: id?.toString() },
      options,
    );
    const { thrown, finish } = exchange;
    if (thrown !== undefined) return answerToThrown(thrown, caller.mcp);
    // The specification wants a protocol error for an unknown tool. A name that once worked gets a
    // result instead, since clients show those to the model, which can then use the replacement.
    if (!outcome.ok && outcome.error === "unknown_tool" && outcome.tool === undefined) {
      const message = `${outcome.message} ${outcome.hint}`;
      return { error: { code: RPC_CODES.invalidParams, message } };
    }
    const result = this.#resultOf(name, outcome, exchange);
    if (finish === undefined) return { result };
    const isOlder = exchange.isOlder === true;
    return { result, finish: Object.assign(this.#finisher(name, finish), { isOlder }) };
  }

  #finisher(name: string, finish: Required<McpExchange>["finish"]): (later: object) => object {
    return (later) => {
      const exchange: McpExchange = {};
      const result = this.#resultOf(name, finish(later, exchange), exchange);
      // It ties the result to its task, also where a failure has taken the result's place.
      const _meta = memberOf(later, "_meta");
      const resultType = memberOf(later, "resultType");
      return exchange.result
        ? result
        : { ...result, ...(_meta ? { _meta } : {}), ...(resultType ? { resultType } : {}) };
    };
  }

  #resultOf(name: string, outcome: ToolResult, { result, pending }: McpExchange): object {
    if (result !== undefined) return pending ? result : withWarnings(result, outcome);
    const hasNoNews = isRolledBack(this.#routes, this.scheme, name, outcome);
    return mcpResult(toReplyWithNoRun(hasNoNews ? withoutDeprecation(outcome) : outcome));
  }
}

/** A handler's own result gains text only to say that the call did something else than was asked. */
function withWarnings(result: Record<string, unknown>, outcome: ToolResult): object {
  const told = outcome.ok ? (outcome.warnings ?? []).filter(isToldInRun) : [];
  if (told.length === 0) return result;
  const content: unknown[] = Array.isArray(result.content) ? result.content : [];
  return { ...result, content: [...content, ...told.map(({ message }) => warningBlock(message))] };
}

/** As under `registerTool`, which lets two of the SDKs' errors through, and makes results of the rest. */
function answerToThrown(thrown: RpcError, request: unknown): McpAnswer {
  const { code, message, data } = thrown;
  // Only a request of revision 2026-07-28 or later has an envelope.
  const isModern = memberOf(memberOf(request, "mcpReq"), "envelope") !== undefined;
  const passes =
    isMcpProtocolError(thrown) ||
    code === RPC_CODES.urlElicitationRequired ||
    (code === RPC_CODES.missingClientCapability && isModern);
  if (!passes) return { result: { content: [{ type: "text", text: message }], isError: true } };
  return { error: { code, message, ...(data !== undefined && { data }) }, thrown };
}
