import { failed, type Failed } from "../call/index.js";
import { SCHEMES, type Catalog, type ProjectTypes, type Scheme } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { LiveRouting } from "../routing/live.js";
import { StoreLink } from "../store/link.js";
import { settingsOf } from "../store/store.js";
import { Admission } from "./dispatch/admission.js";
import { Branches } from "./dispatch/branches.js";
import { Dispatcher, type AnyCallOptions, type Caller } from "./dispatch/dispatcher.js";
import { Shadows } from "./dispatch/shadow.js";
import { notify, type Emit, type ToolboxEvent } from "./events.js";
import { requireHandlers } from "./handlers.js";
import { INTERNALS, type Internals } from "./internals.js";
import {
  authorizeOf,
  choice,
  mapErrorOf,
  policyOf,
  requireCurrent,
  requireOwnHandlers,
  rethrowOf,
} from "./options.js";
import { Readiness, WHEN_UNAVAILABLE } from "./readiness.js";
import { Agents } from "./resolve/agent.js";
import { OpenDirectory, type Directory } from "./resolve/directory.js";
import { Refusals } from "./resolve/refusals.js";
import { Routes } from "./resolve/routes.js";
import { Runs } from "./runs/runs.js";
import type {
  DispatchOptions,
  Prepared,
  Toolbox,
  ToolboxOptions,
  ToolCall,
  ToolResult,
} from "./types.js";

/** `listedOnly` is for `serve`: a spelling that no list has shown is an unknown tool. */
type Naming = { scheme?: Scheme; listedOnly?: boolean };
type AnyOptions = ToolboxOptions<ProjectTypes, never>;

/** What generated code's `createToolbox` calls. */
export function openToolbox<P extends ProjectTypes, Context>(
  catalog: Catalog,
  options: ToolboxOptions<P, Context>,
): Toolbox<P, Context> {
  requireCurrent(catalog);
  requireHandlers(catalog, options?.handlers);
  // `P` describes this very catalog, which is something that only gen can know.
  return new OpenToolbox(catalog, options as AnyOptions) as unknown as Toolbox<P, Context>;
}

/** Its members are arrow functions, so that each can be passed on alone. See `Toolbox` for them. */
class OpenToolbox implements Record<keyof Toolbox, unknown> {
  readonly scheme: Scheme;
  readonly agents: readonly string[];
  readonly hasAuthorize: boolean;
  readonly list: Runs["list"];
  readonly start: Runs["start"];
  readonly resume: Runs["resume"];
  readonly migrate: Runs["migrate"];
  readonly [INTERNALS]: Internals;
  readonly #routing: LiveRouting;
  readonly #link: StoreLink;
  readonly #shadows: Shadows;
  readonly #dispatcher: Dispatcher;
  readonly #everyName: Directory;
  readonly #callers: Map<Scheme, Caller>;
  readonly #listedCallers: Map<Scheme, Caller>;
  readonly #defaultCaller: Caller | undefined;
  readonly #subscribers = new Set<() => unknown>();
  readonly #unadmitted = new Set<Promise<unknown>>();
  readonly #agents: Agents;
  readonly #readiness: Readiness;

  constructor(catalog: Catalog, options: AnyOptions) {
    const { onEvent, telemetry, now = () => Date.now() } = options;
    const emit: Emit | undefined = onEvent && ((event) => notify(() => onEvent(event)));
    const tellSubscribers = (): void => [...this.#subscribers].forEach(notify);
    const announce = (event: ToolboxEvent): void => {
      emit?.(event);
      if (event.type === "routing_changed") tellSubscribers();
    };
    const routes = new Routes(catalog, options);
    const everyName = new OpenDirectory(routes, "suffix");
    const policy = policyOf(options);
    const authorize = authorizeOf(options);
    const mapError = mapErrorOf(options);
    const rethrow = rethrowOf(options);
    const { whenRoutingUnavailable = "refuse" } = options;
    const whenUnavailable = choice(
      "whenRoutingUnavailable",
      whenRoutingUnavailable,
      WHEN_UNAVAILABLE,
    );
    const admission = new Admission(
      new Refusals(routes, everyName),
      policy,
      new Branches(routes, options.handlers),
    );
    const shadows = new Shadows(options.shadowLimits, emit, policy.limits);
    const routing = new LiveRouting(catalog.routing, options.routing, {
      now,
      versions: new Map([...routes.tools].map(([name, tool]) => [name, [...tool.routes.keys()]])),
      onLoad: () => {
        this.#readiness.check();
        this.#link.reportRouting();
      },
      apply: (table, at) => routes.apply(table, at),
      emit: announce,
    });
    requireOwnHandlers(catalog, routes);
    // Last, because it starts timers, which a bad option must not leave behind.
    const link = new StoreLink(catalog, options, {
      onRouting: (table) => {
        routing.override("store", table);
        this.#readiness.check();
      },
      onPeers: (deploys) => {
        const before = routes.describeOffers();
        routes.peers = deploys;
        routing.reapply();
        // Before it is ready, a process has shown nobody a list.
        if (!this.#readiness.isReady || routes.describeOffers() === before) return;
        announce({ type: "routing_changed", source: "fleet" });
      },
      ownRouting: () => routing.ownLayers,
      onEvent: (event) => {
        announce(event);
        this.#readiness.check();
      },
    });

    this.scheme = catalog.scheme;
    this.agents = Object.freeze(Object.keys(catalog.agents));
    this.hasAuthorize = authorize !== undefined;
    this[INTERNALS] = { catalog, routes };
    this.#routing = routing;
    this.#link = link;
    this.#shadows = shadows;
    this.#everyName = everyName;
    this.#dispatcher = new Dispatcher({
      routes,
      routing,
      admission,
      authorize,
      mapError,
      rethrow,
      link,
      shadows,
      emit,
      telemetry,
      limits: policy.limits,
    });
    this.#callers = callersOf(routes, false);
    this.#listedCallers = callersOf(routes, true);
    this.#defaultCaller = this.#callers.get(catalog.scheme);
    this.#agents = new Agents(catalog.agents, routes);
    const { waitMs } = settingsOf(options.storeTiming);
    this.#readiness = new Readiness({
      routing,
      link,
      waitMs,
      whenUnavailable,
      onRecovery: tellSubscribers,
    });
    const runs = new Runs({
      catalog,
      routes,
      everyName,
      agents: this.#agents,
      routing,
      readiness: this.#readiness,
      link,
      dispatcher: this.#dispatcher,
    });
    this.list = runs.list;
    this.start = runs.start;
    this.resume = runs.resume;
    this.migrate = runs.migrate;
    // The fleet is told this process's table even while it is idle, and the store does I/O now anyway.
    if (options.store !== undefined) void routing.start();
  }

  dispatch = (call: ToolCall, options?: AnyCallOptions & DispatchOptions): Promise<ToolResult> => {
    if (!this.#readiness.isReady) return this.#dispatchWhenReady(call, options);
    const caller = this.#callerOf(options);
    if (caller !== undefined) return this.#dispatcher.dispatch(caller, call, options);
    const nobody = { directory: this.#everyName, agent: undefined, lease: undefined };
    return Promise.resolve(this.#dispatcher.refuse(nobody, call, unknownScheme()));
  };

  prepare = (call: ToolCall, options?: DispatchOptions): Prepared => {
    void this.#routing.start();
    this.#readiness.check();
    if (!this.#readiness.isReady) return this.#readiness.refusal().failure;
    const caller = this.#callerOf(options);
    return caller ? this.#dispatcher.prepare(caller, call) : unknownScheme().failure;
  };

  ready = (): Promise<boolean> => this.#readiness.wait();

  has = (name: string, options?: Naming): boolean =>
    this.#anyoneUsing(options)?.directory.owns(name) ?? false;

  setRouting = (table: unknown): void => {
    const error = this.#routing.override("setRouting", table);
    if (error !== undefined) throw error;
    this.#link.reportRouting();
  };

  onRoutingChange = (listener: () => unknown): (() => void) => {
    const subscriber = (): unknown => listener();
    this.#subscribers.add(subscriber);
    this.#routing.announceSunsets();
    void this.#routing.start();
    return () => void this.#subscribers.delete(subscriber);
  };

  drain = async (): Promise<void> => {
    // A call that waits for the first table has not reached the dispatcher yet.
    if (this.#unadmitted.size > 0) await Promise.allSettled(this.#unadmitted);
    await this.#dispatcher.inFlight.drain();
  };

  flush = async (): Promise<boolean> => {
    const [sent] = await Promise.all([this.#link.flush(), this.#routing.settle()]);
    return sent;
  };

  close = async (): Promise<boolean> => {
    await this.drain();
    this.#readiness.close();
    this.#routing.close();
    this.#shadows.close();
    return this.#link.close();
  };

  #dispatchWhenReady(
    call: ToolCall,
    options?: AnyCallOptions & DispatchOptions,
  ): Promise<ToolResult> {
    const answer = this.#readiness.wait(options?.signal).then((isReady) => {
      this.#unadmitted.delete(answer);
      if (isReady) return this.dispatch(call, options);
      const agent = typeof options?.agent === "string" ? options.agent : undefined;
      const caller = { directory: this.#everyName, agent, lease: undefined };
      return this.#dispatcher.refuse(caller, call, this.#readiness.refusal());
    });
    this.#unadmitted.add(answer);
    return answer;
  }

  #anyoneUsing(options: Naming | undefined): Caller | undefined {
    const scheme = options?.scheme;
    if (options?.listedOnly) return this.#listedCallers.get(scheme ?? this.scheme);
    return scheme === undefined ? this.#defaultCaller : this.#callers.get(scheme);
  }

  /** Undefined if there is no such scheme. */
  #callerOf(options: DispatchOptions | undefined): Caller | undefined {
    const anyone = this.#anyoneUsing(options);
    const agent = options?.agent;
    if (anyone === undefined || typeof agent !== "string") return anyone;
    const directory = this.#agents.find(agent)?.narrow(anyone.directory) ?? anyone.directory;
    return { directory, agent, lease: undefined };
  }
}

/** For each scheme, a caller with no run and no agent. */
function callersOf(routes: Routes, listedOnly: boolean): Map<Scheme, Caller> {
  return new Map(
    SCHEMES.map((scheme) => {
      const directory = new OpenDirectory(routes, scheme, listedOnly);
      return [scheme, { directory, agent: undefined, lease: undefined }];
    }),
  );
}

/** To guess a scheme could misread the name, and `dispatch` may not throw. */
function unknownScheme(): Failed {
  const cause = new ToolpinError(
    "invalid_options",
    `scheme must be one of: ${SCHEMES.join(", ")}.`,
  );
  const fields = { message: "The server is not set up to run this call.", hint: "Tell the user." };
  return failed("handler_error", undefined, fields, { cause });
}
