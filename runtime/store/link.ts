import type { Catalog } from "../core/catalog.js";
import type { JsonObject } from "../core/json.js";
import {
  backgroundTimer,
  beforeExit,
  HOUR,
  repeat,
  SECOND,
  within,
  type Timer,
} from "../core/time.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { Tally } from "./arms.js";
import { Lease, type Counter } from "./counter.js";
import { Counters } from "./counters.js";
import { HeldRouting } from "./held-routing.js";
import { memoryStore } from "./memory.js";
import { Outbox } from "./outbox.js";
import { Claim } from "./ownership.js";
import { Peers } from "./peers.js";
import {
  readBundle,
  type Arm,
  type BundleRecord,
  type DeployRecord,
  type OwnRouting,
} from "./records.js";
import { Sender } from "./sender.js";
import { settingsOf, type Store, type StoreTiming } from "./store.js";
import type { Telemetry } from "./telemetry.js";

/** So many waiting leases are sent without waiting for the next flush. */
const LEASES_PER_BATCH = 1000;
/** A read that never answered would stop all later ones. */
const LONGEST_POLL = 10 * SECOND;

type Operation = "read_routing" | "flush";

/** Part of the toolbox's `onEvent` stream. A failure is reported once, until it recovers. */
export type StoreEvent =
  | { type: "store_failed"; operation: Operation; cause: unknown }
  | { type: "store_recovered"; operation: Operation }
  | { type: "store_data_lost" };

/** Part of `ToolboxOptions`. */
export type LinkOptions = {
  /** Shares routing, counters, bundles and open runs between processes. In memory by default. */
  store?: Store | undefined;
  storeTiming?: StoreTiming | undefined;
  /** Spans and metrics: see `toolpin/otel`. */
  telemetry?: Telemetry | undefined;
};

type LinkListeners = {
  /** The store's overrides, unparsed, each time they change. Never called during construction. */
  onRouting(table: JsonObject): void;
  /** This process's tables from every other source. Never called during construction. */
  ownRouting(): OwnRouting;
  /** The other deploys that have live processes, each time they change. */
  onPeers(deploys: DeployRecord[]): void;
  /** Must not throw. */
  onEvent(event: StoreEvent): void;
};

/** The one object through which a toolbox uses its store. Each toolbox has its own. */
export class StoreLink {
  /** Set until the live table has been read or the time limit has passed. Never rejects. */
  loading: Promise<void> | undefined = undefined;

  private readonly store: Store;
  private readonly shared: boolean;
  private readonly timing: Required<StoreTiming>;
  private readonly outbox: Outbox;
  private readonly sender: Sender;
  private readonly claim: Claim;
  private readonly routing: HeldRouting;
  private readonly peers: Peers;
  private readonly counters: Counters;
  private readonly failing = new Set<Operation>();
  private readonly stops: (() => void)[] = [];
  private readonly stopObserving: (() => void) | undefined;
  private forgetExit: (() => void) | undefined;
  private polling: Promise<boolean> | undefined;
  private sending: Promise<unknown> = Promise.resolve();
  private nextSend: Promise<boolean> | undefined;
  private closing: Promise<boolean> | undefined;

  /** With no `store` this starts nothing, now or later: no timer and no I/O. */
  constructor(
    catalog: Catalog,
    options: LinkOptions,
    private readonly listeners: LinkListeners,
  ) {
    this.store = options.store ?? memoryStore();
    this.shared = options.store !== undefined;
    this.timing = settingsOf(options.storeTiming);
    this.outbox = new Outbox(this.timing.leaseMs);
    this.counters = new Counters(catalog.agents, this.counterChanged);
    this.claim = new Claim(this.store, catalog);
    this.routing = new HeldRouting(this.store, this.claim, (table) => listeners.onRouting(table));
    const self = { catalog, claim: this.claim, ownRouting: () => listeners.ownRouting() };
    this.sender = new Sender(this.store, this.outbox, this.shared ? self : undefined, () => {
      this.routing.isInDoubt = this.shared;
      listeners.onEvent({ type: "store_data_lost" });
    });
    this.peers = new Peers(this.store, this.sender, {
      onChange: (deploys) => listeners.onPeers(deploys),
      onCensus: () => {
        if (this.sender.intervalMs > 0) this.sendEarly();
      },
    });
    this.stopObserving = options.telemetry?.observe({
      catalog,
      store: this.store,
      totals: () => this.counters.totals(),
    });
    if (this.shared) this.connect();
  }

  /** Whether a sound routing table has ever been read from the store. True where there is no store. */
  get hasRouting(): boolean {
    return !this.shared || this.routing.hasBeenRead;
  }

  /** Call when `ownRouting` may have changed, so that commands see it before the next flush. */
  reportRouting(): void {
    if (this.sender.intervalMs > 0 && this.sender.hasNewRouting()) this.sendEarly();
  }

  /**
   * Look a counter up once and keep it on the route. Give the version that the call was sent in,
   * under the tool's own name (the old one, if it is replaced; a pruned version too). Never pass
   * what a model made up: leave `version` undefined if the tool never had it, and `tool` as well if
   * there is no such tool.
   */
  counter(tool: string | undefined, version: number | undefined, agent?: string): Counter {
    return this.counters.of(tool ?? "", version ?? 0, agent);
  }

  /**
   * Opens a run's lease, or with `id` (from a checkpoint) takes it over. `bundle.checkpoint` is
   * whatever `resume(bundleId)` needs; make one record for each bundle and reuse it. Waits, briefly,
   * only for a bundle that is new to this process, so that others can resume it. Never rejects.
   */
  async openLease(
    bundle: BundleRecord,
    agent?: string,
    id?: string,
    arms: readonly Arm[] = [],
  ): Promise<Lease> {
    const leaseId = id ?? crypto.randomUUID();
    const agentName = this.counters.agentName(agent);
    const lease = new Lease(leaseId, bundle, agentName, id !== undefined, this.enqueue);
    if (arms.length > 0) lease.tally = new Tally(lease, arms, id !== undefined, this.tallyChanged);
    const isNew = this.outbox.addBundle(bundle);
    lease.renew();
    if (isNew && !this.failing.has("flush")) {
      if (this.shared) await within(this.timing.waitMs, this.send(), () => false);
      else await this.send();
    }
    return lease;
  }

  /** The `checkpoint` given to `openLease`, if the store has it. May reject: `store_unavailable`. */
  async loadBundle(id: string): Promise<JsonObject | undefined> {
    const unsent = this.outbox.unsentBundle(id);
    if (unsent !== undefined) return unsent.checkpoint;
    if (this.shared && !this.claim.isConfirmed) await this.claim.confirm();
    const text = await this.store.readEntry("bundle", id);
    return text === undefined ? undefined : readBundle(text).checkpoint;
  }

  /** Sends what has been counted and rereads routing. Never rejects: false means "kept for later". */
  async flush(): Promise<boolean> {
    const [sent] = await Promise.all([this.send(), this.shared && this.poll()]);
    if (this.routing.isInDoubt) await this.poll();
    if (sent && this.sender.census !== undefined) await this.send();
    return sent;
  }

  /** Flushes, tells the fleet that this process has finished, and closes the store. */
  close(): Promise<boolean> {
    this.closing ??= this.finish().finally(() => (this.closing = undefined));
    return this.closing;
  }

  private connect(): void {
    const { flushIntervalMs, pollIntervalMs, waitMs } = this.timing;
    this.sender.intervalMs = flushIntervalMs;
    if (flushIntervalMs > 0) this.stops.push(repeat(flushIntervalMs, () => this.send()));
    if (pollIntervalMs > 0) this.stops.push(repeat(pollIntervalMs, () => this.poll()));
    this.forgetExit = beforeExit(() => void this.leave());
    // The first batch announces this process, so that its silence would be noticed.
    this.loading = within(waitMs, this.flush(), () => false).then(() => {
      this.loading = undefined;
    });
  }

  private async finish(): Promise<boolean> {
    for (const stop of this.stops.splice(0)) stop();
    this.stopObserving?.();
    this.forgetExit?.();
    const [sent] = await Promise.all([this.leave(), this.polling]);
    // This may be the last process that holds what the store has lost.
    if (this.routing.isInDoubt) await this.poll();
    await this.store.close();
    return sent;
  }

  /** From now on counts are sent at once, as no flush will follow. */
  private leave(): Promise<boolean> {
    this.sender.hasLeft = this.shared;
    this.sender.intervalMs = 0;
    return this.send();
  }

  // The first call after a quiet hour is the one that a sunset must not miss, so it is sent at once.
  private readonly counterChanged = (counter: Counter): void => {
    const lastCall = this.outbox.addCounter(counter) ?? 0;
    if (this.sender.hasLeft) void this.send();
    else if (this.sender.intervalMs > 0 && this.sender.now() - lastCall > HOUR) this.sendEarly();
  };

  private readonly enqueue = (lease: Lease): void => {
    this.outbox.addLease(lease);
    if (this.sender.hasLeft) void this.send();
    else if (this.outbox.leaseCount >= LEASES_PER_BATCH) this.sendEarly();
  };

  private readonly tallyChanged = (tally: Tally): void => {
    // With no store nobody could read the counts.
    if (!this.shared) return;
    const waiting = this.outbox.addTally(tally);
    if (this.sender.hasLeft) void this.send();
    else if (waiting >= LEASES_PER_BATCH) this.sendEarly();
  };

  private sendEarly(): void {
    if (!this.failing.has("flush")) void this.send();
  }

  /** At most one send runs and one waits, however many are asked for. */
  private send(): Promise<boolean> {
    this.nextSend ??= this.sending.then(() => {
      this.nextSend = undefined;
      return this.attempt("flush", () => this.sender.send());
    });
    this.sending = this.nextSend;
    return this.nextSend;
  }

  /** Reads the store's routing table now, unless a read is under way. Never rejects. */
  poll(): Promise<boolean> {
    this.polling ??= this.attempt("read_routing", () => this.readRouting()).finally(() => {
      this.polling = undefined;
    });
    return this.polling;
  }

  /** Unlike that of `within`, this time limit does not keep the process alive. */
  private readRouting(): Promise<void> {
    let timer: Timer;
    return new Promise<void>((resolve, reject) => {
      const message = `The store gave no answer in ${LONGEST_POLL / SECOND} s.`;
      timer = backgroundTimer(
        () => reject(new ToolpinError("store_unavailable", message)),
        LONGEST_POLL,
      );
      this.refresh().then(resolve, reject);
    }).finally(() => clearTimeout(timer));
  }

  private async refresh(): Promise<void> {
    const startedAt = performance.now();
    const refreshPeers = async (): Promise<boolean> => {
      if (!this.claim.isConfirmed) await this.claim.confirm();
      await this.peers.refresh(startedAt);
      return true;
    };
    // The first table makes the process ready, and by then it should know what it may offer.
    // After that the table comes first, so that nothing delays a kill.
    const hasPeers = !this.routing.hasBeenRead && (await refreshPeers().catch(() => false));
    await this.routing.refresh();
    if (!hasPeers) await refreshPeers();
  }

  private async attempt(operation: Operation, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
    } catch (cause) {
      this.peers.noteOutage();
      if (!this.failing.has(operation)) {
        this.failing.add(operation);
        this.listeners.onEvent({ type: "store_failed", operation, cause });
      }
      return false;
    }
    if (this.failing.delete(operation)) {
      this.listeners.onEvent({ type: "store_recovered", operation });
    }
    return true;
  }
}
