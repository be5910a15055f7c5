// The project's tools in front of an upstream that speaks given versions of them.
import type {
  Catalog,
  Contract,
  ProjectTypes,
  ToolEntry,
} from "../../../../runtime/core/catalog.js";
import { isJsonObject, type Json } from "../../../../runtime/core/json.js";
import { ToolError } from "../../../../runtime/core/signals.js";
import { quote } from "../../../../runtime/core/text.js";
import {
  McpTools,
  ParamHeaderCheck,
  type McpScheme,
  type McpTool,
} from "../../../../runtime/integrations/mcp/index.js";
import {
  internalsOf,
  openToolbox,
  REACH,
  wireName,
  type HandlerCall,
  type Reach,
  type Toolbox,
  type ToolboxOptions,
} from "../../../../runtime/toolbox/index.js";
import { argumentsForwarder } from "./as-sent.js";
import { ignoringFormats } from "./formats.js";
import { laterFieldFinder } from "./later-fields.js";

/** One call on its way through. It is the handlers' context. */
export type Forwarding = {
  /** The arguments as the client sent them. */
  readonly sent: unknown;
  forward(name: string, args: unknown): Promise<unknown>;
};

export type FrontOptions = Pick<
  ToolboxOptions,
  "store" | "storeTiming" | "routing" | "telemetry" | "limits" | "lenient" | "onEvent"
> & {
  /** Serves only this agent's pins, from agents.ts. */
  agent?: string | undefined;
  /** `"stable"` in a stable project, and `"major"` in any other. */
  scheme?: McpScheme | undefined;
};

type Handler = (args: Json, call: HandlerCall<Forwarding>) => unknown;

/** Far above the toolbox's own default, since a server that writes files takes whole files. */
const MAX_ARGUMENT_BYTES = 32 * 2 ** 20;

export class Front {
  readonly toolbox: Toolbox<ProjectTypes, unknown>;
  readonly tools: McpTools;
  readonly headers: ParamHeaderCheck;
  /** The connections that are using it. */
  users = 0;
  /** An agent's list shows even a pin whose calls are refused. */
  readonly #unreachable = new Set<string>();

  constructor(
    catalog: Catalog,
    reach: Reach,
    private readonly options: FrontOptions,
  ) {
    const tools = new Map(catalog.tools.map((tool) => [tool.name, tool]));
    const handlers = Object.fromEntries(
      catalog.tools.map((tool) => [tool.name, handlerFor(tools, tool, reach.get(tool.name))]),
    );
    const limits = { maxBytes: MAX_ARGUMENT_BYTES, ...options.limits };
    const settings = { ...options, handlers, limits, [REACH]: reach };
    const agents = withinReach(catalog.agents, reach);
    this.toolbox = openToolbox(
      { ...catalog, tools: catalog.tools.map(leftToUpstream), agents },
      settings,
    );
    this.tools = new McpTools(this.toolbox, options.scheme);
    this.headers = new ParamHeaderCheck(internalsOf(this.toolbox).routes, this.tools.scheme);

    const reaches = (tool: ToolEntry | undefined, hops: number): boolean =>
      tool !== undefined &&
      (reach.has(tool.name) ||
        (hops > 0 && reaches(tools.get(tool.replacedBy?.tool ?? ""), hops - 1)));
    for (const tool of catalog.tools.filter((each) => !reaches(each, tools.size))) {
      for (const { version } of tool.versions)
        this.#unreachable.add(wireName(this.tools.scheme, tool, version));
    }
  }

  async list(): Promise<McpTool[]> {
    const listed = await this.tools.list(this.options.agent);
    return listed.filter(({ name }) => !this.#unreachable.has(name));
  }
}

/** The upstream runs its own refinements and transforms, and has its own idea of each `format`. */
function leftToUpstream(tool: ToolEntry): ToolEntry {
  const versions = tool.versions.map((entry) => ({
    ...entry,
    parser: undefined,
    compiled: ignoringFormats(entry.compiled),
  }));
  return { ...tool, versions };
}

/** After a rollback, an agent's list falls back like any other. */
function withinReach(agents: Catalog["agents"], reach: Reach): Catalog["agents"] {
  const lower = (pins: Record<string, number>): Record<string, number> =>
    Object.fromEntries(
      Object.entries(pins).map(([tool, pin]) => [tool, Math.min(pin, reach.get(tool) ?? pin)]),
    );
  return Object.fromEntries(Object.entries(agents).map(([name, pins]) => [name, lower(pins)]));
}

function handlerFor(
  tools: ReadonlyMap<string, ToolEntry>,
  tool: ToolEntry,
  version: number | undefined,
): Handler {
  let handler: Handler | undefined;
  // A project may have thousands of tools, and a client calls a few.
  return (args, call) => (handler ??= forwardingHandler(tools, tool, version))(args, call);
}

function forwardingHandler(
  tools: ReadonlyMap<string, ToolEntry>,
  tool: ToolEntry,
  version: number | undefined,
): Handler {
  const entry = tool.versions.find((each) => each.version === version);
  if (entry === undefined) throw notNow(`The server has no ${tool.name} now`);
  const contract: Contract = JSON.parse(entry.compiled.contract);
  const forUpstream = argumentsForwarder(
    tools,
    { tool: tool.name, version: entry.version },
    contract,
  );
  const findLaterField = laterFieldFinder(tool, entry.version);
  return (args, { context, calledAs }) => {
    const field = isJsonObject(args) ? findLaterField?.(args) : undefined;
    if (field !== undefined) throw notNow(`The server does not take ${quote(field)} now`);
    return context.forward(tool.name, forUpstream(args, context.sent, calledAs));
  };
}

function notNow(reason: string): ToolError {
  const hint = "It may do so again later. List the tools again, or tell the user.";
  return new ToolError(`${reason}, so the call was not run.`, { hint, retryable: true });
}
