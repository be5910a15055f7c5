import { failed, type Failed } from "../call/index.js";
import { SCHEMES, type Catalog, type ProjectTypes, type Scheme } from "../core/catalog.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { LiveRouting } from "../routing/live.js";
import { StoreLink } from "../store/link.js";
import { Admission } from "./dispatch/admission.js";
import { Dispatcher, type AnyCallOptions, type Caller } from "./dispatch/dispatcher.js";
import { Shadows } from "./dispatch/shadow.js";
import { notify, type Emit, type ToolboxEvent } from "./events.js";
import { requireHandlers } from "./handlers.js";
import { authorizeOf, policyOf, requireCurrent, styleOf } from "./options.js";
import { OpenDirectory, type Directory } from "./resolve/directory.js";
import { Refusals } from "./resolve/refusals.js";
import { Routes } from "./resolve/routes.js";
import { Bundles, pinsToResume, pinsToStart, type RenderedBundle } from "./runs/bundles.js";
import { isBundleId, readCheckpoint, readManifest, type Manifest } from "./runs/checkpoint.js";
import { openRun, viewOf } from "./runs/run.js";
import type {
  Bundle,
  DispatchOptions,
  Prepared,
  Run,
  StartOptions,
  Toolbox,
  ToolboxOptions,
  ToolCall,
  ToolResult,
} from "./types.js";

type AnyRun = Run<ProjectTypes, unknown>;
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
  readonly #catalog: Catalog;
  readonly #routes: Routes;
  readonly #routing: LiveRouting;
  readonly #link: StoreLink;
  readonly #shadows: Shadows;
  readonly #dispatcher: Dispatcher;
  readonly #bundles: Bundles;
  readonly #everyName: Directory;
  readonly #callers: Map<Scheme, Caller>;
  readonly #defaultCaller: Caller | undefined;
  readonly #subscribers = new Set<() => unknown>();
  #loading: Promise<void> | undefined;
  #isReady: boolean;

  constructor(catalog: Catalog, options: AnyOptions) {
    const { onEvent, telemetry, now = () => Date.now() } = options;
    const emit: Emit | undefined = onEvent && ((event) => notify(() => onEvent(event)));
    const announce = (event: ToolboxEvent): void => {
      emit?.(event);
      if (event.type === "routing_changed") [...this.#subscribers].forEach(notify);
    };
    const routes = new Routes(catalog, options);
    const everyName = new OpenDirectory(routes, "suffix");
    const policy = policyOf(options);
    const authorize = authorizeOf(options);
    const admission = new Admission(new Refusals(routes, everyName), policy);
    const shadows = new Shadows(options.shadowLimits, emit, policy.limits);
    const routing = new LiveRouting(catalog.routing, options.routing, {
      now,
      knows: (id) => routes.find(id) !== undefined,
      apply: (table, at) => routes.apply(table, at),
      emit: announce,
    });
    // Last, because it starts timers, which a bad option must not leave behind.
    const link = new StoreLink(catalog, options, {
      onRouting: (table) => void routing.override("store", table),
      routingInForce: () => routing.table,
      onEvent: announce,
    });

    this.scheme = catalog.scheme;
    this.agents = Object.freeze(Object.keys(catalog.agents));
    this.hasAuthorize = authorize !== undefined;
    this.#catalog = catalog;
    this.#routes = routes;
    this.#routing = routing;
    this.#link = link;
    this.#shadows = shadows;
    this.#everyName = everyName;
    this.#bundles = new Bundles(everyName);
    this.#dispatcher = new Dispatcher({
      routes,
      routing,
      admission,
      authorize,
      link,
      shadows,
      emit,
      telemetry,
      limits: policy.limits,
    });
    this.#callers = new Map(
      SCHEMES.map((scheme) => {
        const directory = scheme === "suffix" ? everyName : new OpenDirectory(routes, scheme);
        return [scheme, { directory, agent: undefined, lease: undefined }];
      }),
    );
    this.#defaultCaller = this.#callers.get(catalog.scheme);
    this.#isReady = link.loading === undefined && !routing.isPolled;
  }

  dispatch = (call: ToolCall, options?: AnyCallOptions & DispatchOptions): Promise<ToolResult> => {
    if (!this.#isReady) return this.#ready().then(() => this.dispatch(call, options));
    const caller = this.#callerOf(options);
    if (caller !== undefined) return this.#dispatcher.dispatch(caller, call, options);
    const nobody = { directory: this.#everyName, agent: undefined, lease: undefined };
    return Promise.resolve(this.#dispatcher.refuse(nobody, call, unknownScheme()));
  };

  prepare = (call: ToolCall, options?: DispatchOptions): Prepared => {
    const caller = this.#callerOf(options);
    return caller ? this.#dispatcher.prepare(caller, call) : unknownScheme().failure;
  };

  has = (name: string): boolean => this.#everyName.find(name) !== undefined;

  list = async (options: StartOptions = {}): Promise<Bundle> => viewOf(await this.#pin(options));

  start = async (options: StartOptions = {}): Promise<AnyRun> =>
    this.#open(await this.#pin(options), options.agent);

  resume = async (saved: unknown, options?: { agent?: string }): Promise<AnyRun> => {
    if (typeof saved === "string")
      return this.#open(await this.#restore(await this.#load(saved)), options?.agent);
    const { manifest, agent, run_id } = await readCheckpoint(saved);
    return this.#open(await this.#restore(manifest), agent ?? options?.agent, run_id);
  };

  setRouting = (table: unknown): void => {
    const error = this.#routing.override("setRouting", table);
    if (error !== undefined) throw error;
  };

  onRoutingChange = (listener: () => unknown): (() => void) => {
    const subscriber = (): unknown => listener();
    this.#subscribers.add(subscriber);
    this.#routing.announceSunsets();
    void this.#ready();
    return () => void this.#subscribers.delete(subscriber);
  };

  drain = async (): Promise<void> => {
    // Calls that wait for the first table are ahead of this in the same queue.
    if (!this.#isReady) await this.#loading;
    await this.#dispatcher.inFlight.drain();
  };

  flush = async (): Promise<boolean> => {
    const [sent] = await Promise.all([this.#link.flush(), this.#routing.settle()]);
    return sent;
  };

  close = async (): Promise<boolean> => {
    await this.drain();
    this.#routing.close();
    this.#shadows.close();
    return this.#link.close();
  };

  /** Resolves when every live source has been read once, or has had its time. */
  #ready(): Promise<void> {
    this.#loading ??= Promise.all([this.#link.loading, this.#routing.start()]).then(() => {
      this.#isReady = true;
    });
    return this.#loading;
  }

  async #pin(options: StartOptions): Promise<RenderedBundle> {
    const style = styleOf(this.#catalog, options);
    if (!this.#isReady) await this.#ready();
    this.#routing.tick();
    const pinned = pinsToStart(this.#routes, this.#catalog.agents, options.agent, options.pins);
    return this.#bundles.get(pinned, style);
  }

  async #restore(manifest: Manifest): Promise<RenderedBundle> {
    if (!this.#isReady) await this.#ready();
    this.#routing.tick();
    return this.#bundles.get(pinsToResume(this.#routes, manifest), manifest);
  }

  async #load(bundleId: string): Promise<Manifest> {
    if (!isBundleId(bundleId)) {
      const message =
        "resume was given text that is no bundle id. Pass run.bundleId, or a checkpoint as an object: parse it first if it was stored as JSON.";
      throw new ToolpinError("invalid_checkpoint", message);
    }
    const stored = await this.#link.loadBundle(bundleId);
    if (stored !== undefined) return readManifest(stored, bundleId);
    const message = `The store holds no bundle ${bundleId}. Use the store that the run started with, resume from run.checkpoint(), or start a new run.`;
    throw new ToolpinError("bundle_unavailable", message);
  }

  async #open(bundle: RenderedBundle, agent?: string, runId?: string): Promise<AnyRun> {
    const lease = await this.#link.openLease(bundle.record, agent, runId);
    return openRun(this.#dispatcher, this.has, bundle, lease, agent);
  }

  /** Undefined if there is no such scheme. */
  #callerOf(options: DispatchOptions | undefined): Caller | undefined {
    const scheme = options?.scheme;
    const anyone = scheme === undefined ? this.#defaultCaller : this.#callers.get(scheme);
    const agent = options?.agent;
    if (anyone === undefined || typeof agent !== "string") return anyone;
    return { directory: anyone.directory, agent, lease: undefined };
  }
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
