import {
  ProtocolError,
  ProtocolErrorCode,
  type CallToolResult,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import type { CallWarning } from "../../call/index.js";
import type { ProjectTypes } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { FOR_REPLY, mcpResult, toReply } from "../../providers/index.js";
import { choice } from "../../toolbox/options.js";
import type { Toolbox, ToolResult } from "../../toolbox/types.js";
import { forClients } from "./output-schema.js";

// Not "plain": a client holds no run, so nothing would say which version it was shown.
const MCP_SCHEMES = ["major", "suffix", "tagged"] as const;
export type McpScheme = (typeof MCP_SCHEMES)[number];

export type AnyToolbox = Toolbox<ProjectTypes, unknown>;

type Options = {
  context?: (request: ServerContext) => unknown;
  scheme?: McpScheme;
  agent?: string | ((request: ServerContext) => string | undefined);
};

const isDeprecation = ({ code }: CallWarning): boolean => code === "deprecated";

/** A toolbox in MCP's terms. `report` hears of the faults that the toolbox never sees. */
export class ServedTools {
  readonly #scheme: McpScheme;

  constructor(
    private readonly toolbox: AnyToolbox,
    private readonly options: Options,
    private readonly report: (cause: unknown) => void,
  ) {
    this.#scheme = choice("scheme", options.scheme ?? "major", MCP_SCHEMES);
  }

  owns(name: string): boolean {
    return this.toolbox.has(name);
  }

  async list(): Promise<Tool[]> {
    const { tools } = await this.toolbox.list({ format: "mcp", scheme: this.#scheme });
    return tools.map((tool) =>
      tool.outputSchema ? { ...tool, outputSchema: forClients(tool.outputSchema) } : tool,
    );
  }

  async call(name: string, args: unknown, request: ServerContext): Promise<CallToolResult> {
    const { id, signal } = request.mcpReq;
    const result = await this.toolbox.dispatch(
      { name, arguments: args, id: String(id) },
      { ...(await this.#callerOf(request)), signal, scheme: this.#scheme, ...FOR_REPLY },
    );
    // The specification wants a protocol error for an unknown tool. A name that once worked gets a
    // result instead, since clients show those to the model, which can then use the replacement.
    if (!result.ok && !this.owns(name)) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${result.message} ${result.hint}`);
    }
    return mcpResult(toReply(await this.#forListed(name, result)));
  }

  /** After a rollback, a deprecated version answers under the name of an earlier, listed one. */
  async #forListed(name: string, result: ToolResult): Promise<ToolResult> {
    if (this.#scheme !== "major" || !result.ok || !result.warnings?.some(isDeprecation)) {
      return result;
    }
    const { names, pins } = await this.toolbox.list({ format: "mcp", scheme: "major" });
    const isRolledBack =
      own(names, result.tool) === name && Reflect.get(pins, result.tool) < result.schema_version;
    if (!isRolledBack) return result;
    return { ...result, warnings: result.warnings.filter((warning) => !isDeprecation(warning)) };
  }

  async #callerOf(request: ServerContext): Promise<{ context: unknown; agent?: string }> {
    const { context, agent } = this.options;
    try {
      return {
        context: await context?.(request),
        agent: typeof agent === "function" ? agent(request) : agent,
      };
    } catch (cause) {
      if (cause instanceof ProtocolError) throw cause;
      // The SDK would send the exception's text to the client.
      this.report(cause);
      const message = "The server could not start the call, so nothing was done.";
      throw new ProtocolError(ProtocolErrorCode.InternalError, message);
    }
  }
}

/** Most changes of routing leave the list as it is, and a needless refresh costs prompt caches. */
export function watchList(toolbox: AnyToolbox, listener: () => unknown): () => void {
  // Every scheme lists the same versions, so any one of them tells whether the list has changed.
  const listId = (): Promise<string | undefined> =>
    toolbox.list({ format: "mcp", scheme: "major" }).then(
      ({ bundleId }) => bundleId,
      () => undefined,
    );
  let latest = listId();
  let isWatching = true;
  const unsubscribe = toolbox.onRoutingChange(async () => {
    const [before, now] = await Promise.all([latest, (latest = listId())]);
    if (isWatching && before !== now) await listener();
  });
  return () => {
    isWatching = false;
    unsubscribe();
  };
}
