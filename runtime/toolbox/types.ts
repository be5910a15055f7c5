// The public face of a toolbox. `P` is the generated description of one project.
import type { CallFailure, CallResult, CallWarning, Limits } from "../call/index.js";
import type { Format, ProjectTypes, Scheme, VersionId } from "../core/catalog.js";
import type { UnservedPin } from "../core/toolpin-error.js";
import type {
  Content,
  ModelResponse,
  ModelStream,
  RespondOptions,
  ResultMessage,
  ToolList,
  WithContent,
} from "../providers/index.js";
import type { RoutingSource } from "../routing/source.js";
import type { WrittenRouting } from "../routing/table.js";
import type { LinkOptions } from "../store/link.js";
import type { MigratedMessages } from "./conversation/upgrade.js";
import type { MapError } from "./dispatch/exceptions.js";
import type { McpReturn } from "./dispatch/mcp/types.js";
import type { Rethrow } from "./dispatch/rethrow.js";
import type { ToolboxEvent } from "./events.js";
import type { McpRequestContext } from "./mcp-context.js";
import type { WhenUnavailable } from "./readiness.js";
import type { Checkpoint } from "./runs/checkpoint.js";

export type ToolCall = {
  name: string;
  /** JSON text or a value. Absent or empty means `{}`. */
  arguments?: unknown;
  schema_version?: number;
  /** The provider's id for the call; it is passed to the handler and to events. */
  id?: string;
};

/** `content` is what the handler gave to `withContent`, or had in a `CallToolResult`. */
export type ToolResult = CallResult & { content?: readonly Content[] };

// Declared as a class so that tsc knows what is so at run time: `{ ...call }` has no `signal`.
/** What a handler is told besides its arguments. */
export declare class HandlerCall<Context = undefined> {
  readonly context: Context;
  /** The caller's signal, or one that never aborts. */
  get signal(): AbortSignal;
  readonly id: string | undefined;
  /** The run's `id`, which `resume` and `migrate` keep. With `id`, it makes an idempotency key. */
  readonly runId: string | undefined;
  readonly agent: string | undefined;
  /** The tool and version that the call was sent in. */
  readonly calledAs: Readonly<VersionId>;
  /** Under `serve`, the SDK's context of the request. Undefined outside MCP. */
  readonly mcp?: McpRequestContext;
}

type Returned<Result> = Result | WithContent<Result> | McpReturn<Result>;

export type Handler<Args, Result, Context = undefined> = (
  args: Args,
  call: HandlerCall<Context>,
) => Returned<Result> | PromiseLike<Returned<Result>>;

type HandlerOf<Version, Context> = Version extends { args: infer Args; result: infer Result }
  ? Handler<Version extends { parsed: infer Parsed } ? Parsed : Args, Result, Context>
  : never;

type HandlersOf<Versions, Context> = {
  [Key in keyof Versions]?: HandlerOf<Versions[Key], Context>;
};

type ReachedByTool<Newest> = {
  [Tool in keyof Newest]: Newest[Tool] extends { version: infer Version; args: infer Args }
    ? { tool: Tool; schema_version: Version; arguments: Args }
    : never;
}[keyof Newest];

/** Where a call leads. Narrow it by `tool`, and `arguments` has the type of that tool's newest version. */
type Reached<P extends ProjectTypes> = ([keyof P["newest"]] extends [never]
  ? Approved
  : ReachedByTool<P["newest"]>) & {
  /** The tool and version that the call was sent in. */
  calledAs: Readonly<VersionId>;
  /** Only where a routing row says `"handler": "own"`: the arguments that this handler gets. */
  unadapted?: unknown;
};

type WithoutVersion<Each> = Each extends unknown ? Omit<Each, "schema_version"> : never;

/** What `authorize` is asked. It is a copy, so changing it changes nothing that runs. */
export type AccessRequest<
  P extends ProjectTypes = ProjectTypes,
  Context = undefined,
> = WithoutVersion<Reached<P>> & { agent: string | undefined; context: Context };

/**
 * Only `true` lets a call run. A string is the reason that the model is given.
 *
 * @example
 * createToolbox({
 *   handlers,
 *   authorize: (call) => call.tool !== "send_invoice" || call.arguments.amount <= 5000 || "Too much.",
 * });
 */
export type Authorize<P extends ProjectTypes = ProjectTypes, Context = undefined> = (
  request: AccessRequest<P, Context>,
) => boolean | string | PromiseLike<boolean | string>;

export type ShadowLimits = {
  /** Copies beyond this many at once are skipped: 16. */
  concurrency?: number;
  /** When a copy's signal aborts and it is reported as timed out: 30 s. */
  timeoutMs?: number;
};

export type ToolboxOptions<P extends ProjectTypes = ProjectTypes, Context = undefined> = {
  /** One for each tool that is not replaced. Generated code gives it its exact type. */
  handlers: object;
  /** Asked before every handler, whatever the transport and the name called. */
  authorize?: Authorize<P, Context>;
  /**
   * Makes a `ToolError`, which the model is shown, of an exception that a handler threw. Return
   * undefined to keep the exception hidden.
   */
  mapError?: MapError;
  /** Chooses the exceptions of a handler that `dispatch` and `respond` reject with, as they were thrown. */
  rethrow?: Rethrow;
  /** By tool and version, for rows that say `"handler": "own"`. */
  versionHandlers?: { [Tool in keyof P["versions"]]?: HandlersOf<P["versions"][Tool], Context> };
  /** Get upgraded copies of live calls while a later version is in `shadow`. */
  shadowHandlers?: HandlersOf<P["newest"], Context>;
  shadowLimits?: ShadowLimits;
  /** Overrides the committed routing table: a fixed table, or a source to poll. */
  routing?: WrittenRouting | RoutingSource;
  /**
   * What a process does until it has read its store and its routing source. By default it refuses
   * calls with `routing_unavailable`. `"serve-committed"` runs versions that those may have killed.
   */
  whenRoutingUnavailable?: WhenUnavailable;
  limits?: Partial<Limits>;
  /** Allows lossless repairs of arguments, each with a warning. */
  lenient?: boolean;
  /** What it throws, or rejects with, is ignored. */
  onEvent?: (event: ToolboxEvent) => unknown;
  /** The clock for `sunset_at` and `ttlMs`, in milliseconds: `Date.now`. */
  now?: () => number;
} & LinkOptions;

/** `context` is needed unless the handlers' context may be undefined. */
export type CallOptions<Context = undefined> = { signal?: AbortSignal } & (undefined extends Context
  ? { context?: Context }
  : { context: Context });

type Trailing<Context, More = unknown> = undefined extends Context
  ? [options?: CallOptions<Context> & More]
  : [options: CallOptions<Context> & More];

export type DispatchOptions = {
  /** Says what a name such as `search_v2` means. The project's scheme by default. */
  scheme?: Scheme;
  /** One that agents.ts names gets only its own tools, in any version. Any other is a label. */
  agent?: string;
};

export type StartOptions<P extends ProjectTypes = ProjectTypes, F extends Format = Format> = {
  format?: F;
  scheme?: Scheme;
  strict?: boolean;
  /**
   * For a child run or a handoff: the run whose pins it inherits, even retired ones. Its agent, format,
   * scheme and mode are the defaults. To inherit only some pins, repeat those in `pins`.
   */
  parent?: Checkpoint<F> | { checkpoint: () => Checkpoint<F> };
  /**
   * Such as a user's id. It decides whether the run is in a version's `share`, alike in every
   * process. With none, `start` draws at random, and `list` is in no share.
   */
  key?: string | undefined;
} & (
  | { agent?: P["agent"]; pins?: P["pins"] }
  // Beside pins, an agent need not be in agents.ts. One that is may pin only its own tools.
  | { agent?: string; pins: P["pins"] }
);

/** What a handler would be given: the final tool, its newest version and the arguments in it. */
export type Prepared<P extends ProjectTypes = ProjectTypes> =
  CallFailure | ({ ok: true; warnings?: CallWarning[] } & Reached<P>);

/**
 * What `prepare` returned, with `arguments` as the approver left them. `schema_version` says which
 * version they are in, so they keep their meaning if a deploy comes between approval and dispatch.
 */
export type Approved = { tool: string; schema_version: number; arguments: unknown };

type ApprovalOptions = {
  /** Runs these arguments in place of the call's own. Given a failure, it refuses the call. */
  approved?: Approved | CallFailure;
};

type ToolName<P extends ProjectTypes> = [keyof P["pins"]] extends [never]
  ? string
  : keyof P["pins"];

/** A fixed set of tool versions, rendered for one format. */
export type Bundle<P extends ProjectTypes = ProjectTypes, F extends Format = Format> = {
  /** A hash of the content: the same in every process. */
  readonly bundleId: string;
  readonly format: F;
  readonly pins: Readonly<P["pins"]>;
  /** The name that the model sees, by the tool's own name. Only the pinned tools are present. */
  readonly names: Readonly<Record<ToolName<P>, string>>;
  /** The model-facing list. It is this object's own copy: a change to it affects no other run. */
  readonly tools: ToolList<F>;
};

export type Run<
  P extends ProjectTypes = ProjectTypes,
  Context = undefined,
  F extends Format = Format,
> = Bundle<P, F> & {
  /** Stays the same when the run is resumed from a checkpoint. */
  readonly id: string;
  readonly agent: string | undefined;
  /**
   * Checks one call against the version that this run pins, upgrades it and runs the handler. A
   * failure is a result. It rejects only with what `rethrow` chooses.
   *
   * @example
   * const result = await run.dispatch({ name: run.names.get_order, arguments: '{"order_id":"ord_1234"}' });
   * if (!result.ok) console.log(result.error, result.hint);
   */
  dispatch: (call: ToolCall, ...options: Trailing<Context, ApprovalOptions>) => Promise<ToolResult>;
  /**
   * Answers every call in a provider's response or stream, with the messages to append. If the
   * response ended early, none of its calls runs.
   *
   * @example
   * const response = await anthropic.messages.create({ ...request, tools: run.tools });
   * messages.push({ role: "assistant", content: response.content }, ...(await run.respond(response)));
   */
  respond: (
    response: ModelResponse<F> | ModelStream<F>,
    ...options: Trailing<Context, RespondOptions>
  ) => Promise<ResultMessage<F>[]>;
  /**
   * All of `dispatch` but `authorize` and the handler. It is not counted and sends no event.
   *
   * @example
   * const prepared = run.prepare(call);
   * if (prepared.ok && (await askUser(prepared))) await run.dispatch(call, { approved: prepared });
   */
  prepare: (call: ToolCall) => Prepared<P>;
  /**
   * Plain JSON that is enough to resume this run with no store. Save it with the conversation.
   *
   * @example
   * const saved = JSON.stringify({ checkpoint: run.checkpoint(), messages });
   */
  checkpoint: () => Checkpoint<F>;
  /**
   * Tells the fleet that this run no longer needs its versions.
   *
   * @example
   * if (response.stop_reason === "end_turn") await run.end();
   */
  end: () => Promise<void>;
};

export type MigrateOptions<Messages = undefined> = {
  /** The run's stored conversation, or any value that holds it. It is not changed. */
  messages?: Messages;
  /** Moves every pin that has a newer version. By default, only those that `resume` would refuse. */
  to?: "newest";
  /** As in `resume`. */
  agent?: string;
  /** As in `start`, for the pins that move up. */
  key?: string;
};

/** With `replacedBy`, `to` is a version of that tool. */
export type MovedPin = { tool: string; from: number; to: number; replacedBy?: string };

export type Migrated<
  P extends ProjectTypes = ProjectTypes,
  Context = undefined,
  F extends Format = Format,
  Messages = undefined,
> = {
  /** Has the id and the agent of the checkpoint. */
  run: Run<P, Context, F>;
  /** Go on with these, and store them together with `run.checkpoint()`. */
  messages: Messages;
  moved: MovedPin[];
  /** The tools that the run does not list on this deploy. */
  withdrawn: UnservedPin[];
  /** The stored calls that could not follow their pins. */
  left: MigratedMessages<Messages>["left"];
};

export type Toolbox<P extends ProjectTypes = ProjectTypes, Context = undefined> = {
  /** The project's scheme. */
  readonly scheme: Scheme;
  /** The names in agents.ts. */
  readonly agents: readonly string[];
  /** Whether `authorize` was given. */
  readonly hasAuthorize: boolean;
  /**
   * Opens a run, which pins one version of each of its tools. Throws `unknown_agent`,
   * `pin_refused`, `unsupported_schema` or `routing_unavailable`.
   *
   * @example
   * const run = await toolbox.start({ agent: "support", format: "anthropic" });
   * const response = await anthropic.messages.create({ ...request, tools: run.tools });
   */
  start: <F extends Format = P["format"]>(
    options?: StartOptions<P, F>,
  ) => Promise<Run<P, Context, F>>;
  /**
   * Reopens a run with exactly the versions that it had. Takes a checkpoint or, where there is a
   * store, a bundle id. Throws `bundle_expired`, `bundle_unavailable`, `invalid_checkpoint` or
   * `routing_unavailable`.
   *
   * @example
   * const run = await toolbox.resume(checkpoint);
   */
  resume: {
    <F extends Format = P["format"]>(
      saved: Checkpoint<F> | string,
      /** A bundle id names no agent, so give it here. A checkpoint's own agent comes first. */
      options?: { agent?: string },
    ): Promise<Run<P, Context, F>>;
    (saved: unknown, options?: { agent?: string }): Promise<Run<P, Context>>;
  };
  /**
   * Resumes a run on any deploy: a pin that `resume` would refuse is moved or withdrawn. Throws
   * `invalid_checkpoint`, `routing_unavailable` or, for an unknown bundle id, `bundle_unavailable`.
   *
   * @example
   * const migrated = await toolbox.migrate(checkpoint, { messages });
   * const saved = { checkpoint: migrated.run.checkpoint(), messages: migrated.messages };
   */
  migrate: {
    <F extends Format = P["format"], Messages extends object | undefined = undefined>(
      saved: Checkpoint<F> | string,
      options?: MigrateOptions<Messages>,
    ): Promise<Migrated<P, Context, F, Messages>>;
    <Messages extends object | undefined = undefined>(
      saved: unknown,
      options?: MigrateOptions<Messages>,
    ): Promise<Migrated<P, Context, Format, Messages>>;
  };
  /**
   * The bundle that `start` would pin now, with no run opened.
   *
   * @example
   * const { tools, pins } = await toolbox.list({ agent: "support", format: "openai-chat" });
   */
  list: <F extends Format = P["format"]>(options?: StartOptions<P, F>) => Promise<Bundle<P, F>>;
  /**
   * Serves a call that names its own version. A failure is a result, unless `rethrow` chooses it.
   *
   * @example
   * const call = { name: "search_docs", schema_version: 1, arguments: { query: "refunds" } };
   * const result = await toolbox.dispatch(call);
   */
  dispatch: (
    call: ToolCall,
    ...options: Trailing<Context, DispatchOptions & ApprovalOptions>
  ) => Promise<ToolResult>;
  /** As a run's `prepare`, for a call that names its own version. */
  prepare: (call: ToolCall, options?: DispatchOptions) => Prepared<P>;
  /** Whether `name` is one of these tools, as the project's scheme spells them, in any version. */
  has: (name: string) => boolean;
  /** For a readiness probe: whether calls are served. Until they are, it waits as a call does. */
  ready: () => Promise<boolean>;
  /**
   * Replaces the table last given here, at once. Throws `invalid_routing`, changing nothing.
   *
   * @example
   * toolbox.setRouting({ send_invoice: { 1: { status: "deprecated" } } });
   */
  setRouting: (table: WrittenRouting) => void;
  /** Calls `listener` after each change of routing. Returns the function that unsubscribes. */
  onRoutingChange: (listener: () => unknown) => () => void;
  /** Resolves when the calls now in flight have finished. Later calls are not waited for. */
  drain: () => Promise<void>;
  /**
   * Sends counts to the store, and waits for a reload of routing that is under way. False means that
   * the counts are kept for later.
   */
  flush: () => Promise<boolean>;
  /**
   * Drains, flushes, stops polling and closes the store. Resolves as `flush` does.
   *
   * @example
   * process.once("SIGTERM", () => void toolbox.close());
   */
  close: () => Promise<boolean>;
};
