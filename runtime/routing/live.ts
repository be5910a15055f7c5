import type { VersionId } from "../core/catalog.js";
import { sameJson } from "../core/json.js";
import { allowsTimers, backgroundTimer, type Timer } from "../core/time.js";
import { ToolpinError } from "../core/toolpin-error.js";
import { nextSunset } from "./resolve.js";
import { unmatchedFault, unmatchedRows } from "./unmatched.js";
import { Poller, type RoutingSource } from "./source.js";
import {
  describeFaults,
  mergeRouting,
  parseRouting,
  soundTable,
  type RoutingFault,
  type RoutingRow,
  type RoutingTable,
  type WrittenRouting,
} from "./table.js";

/** The overrides of the committed table. Each wins over those before it. */
const LAYERS = ["routing", "store", "setRouting"] as const;
type Layer = (typeof LAYERS)[number];

export type RoutingEvent =
  /** `unmatched` are the source's rows that name nothing in this deploy, such as a misspelt kill. */
  | { type: "routing_changed"; source: Layer | "sunset_at" | "fleet"; unmatched?: VersionId[] }
  /** The source's last good table stays. Sent once, until the source recovers or fails otherwise. */
  | { type: "routing_failed"; source: Layer; cause: unknown };

type RoutingHost = {
  now(): number;
  /** Each tool's version numbers in this deploy, pruned ones included. */
  versions: ReadonlyMap<string, readonly number[]>;
  /** Called at once with each new table, and again when a `sunset_at` comes. */
  apply(table: RoutingTable, now: number): void;
  /** Called after each table that the polled source gives, whether or not it changes anything. */
  onLoad(): void;
  /** Must not throw. */
  emit(event: RoutingEvent): void;
};

/** The routing table in force: the committed one under its live overrides, as time passes. */
export class LiveRouting {
  readonly #committed: RoutingTable;
  readonly #layers = new Map<Layer, RoutingTable>();
  readonly #failures = new Map<Layer, string>();
  readonly #poller: Poller | undefined;
  #table: RoutingTable = {};
  #sunsetAt = Infinity;
  #watchesClock = false;
  #isAnnouncing = false;
  #sunsetTimer: Timer | undefined;

  constructor(
    committed: unknown,
    option: WrittenRouting | RoutingSource | undefined,
    private readonly host: RoutingHost,
  ) {
    this.#committed = soundTable(committed, "In routing.json:");
    if (isSource(option)) {
      const receiver = {
        receive: (table: unknown): void => {
          this.override("routing", table);
          host.onLoad();
        },
        fail: (cause: unknown): void => this.#fail("routing", cause),
      };
      this.#poller = new Poller(option, receiver, () => host.now());
    } else if (option !== undefined) {
      const table = soundTable(option, "In the routing option:");
      // It may be shared with other deploys, but a kill that misses must not pass unnoticed.
      const missed = this.#unmatchedFaults(table, stopsCalls);
      if (missed.length > 0) {
        throw new ToolpinError(
          "invalid_routing",
          `In the routing option: ${describeFaults(missed)}`,
        );
      }
      this.#layers.set("routing", table);
    }
    this.#use(this.#merged());
    // A fixed table never changes, so this is the only chance to point out its other rows.
    const unmatched = this.#unmatched(this.#layers.get("routing") ?? {});
    if (unmatched.length > 0) host.emit({ type: "routing_changed", source: "routing", unmatched });
  }

  /** Every table but the store's: those that the store's overrides, and the one that overrides it. */
  get ownLayers(): { under: RoutingTable; over: RoutingTable } {
    const under = mergeRouting(this.#committed, this.#layers.get("routing") ?? {});
    return { under, over: this.#layers.get("setRouting") ?? {} };
  }

  get isPolled(): boolean {
    return this.#poller !== undefined;
  }

  /** Starts polling. Not done on construction, where Workers allow neither timers nor I/O. */
  start(): Promise<void> | undefined {
    return this.#poller?.start();
  }

  /** Loads the polled source now, unless a load is under way. */
  reload(): void {
    this.#poller?.reload(this.host.now());
  }

  /** Reports a polled source whose first load has kept someone waiting in vain. */
  reportIfSilent(waitedMs: number): void {
    if (!this.isPolled || this.has("routing") || this.#failures.has("routing")) return;
    this.#fail("routing", new Error(`load() gave no answer in ${waitedMs} ms.`));
  }

  /** Whether this layer has ever given a good table. */
  has(layer: Layer): boolean {
    return this.#layers.has(layer);
  }

  /** Whether every table that this layer has given, and there is at least one, was refused. */
  hasOnlyRefused(layer: Layer): boolean {
    return this.#failures.has(layer) && !this.has(layer);
  }

  settle(): Promise<void> | undefined {
    return this.#poller?.settle();
  }

  /** Call before reading routes. It reads the clock only if a row or a source depends on it. */
  tick(): void {
    if (!this.#watchesClock) return;
    const now = this.host.now();
    this.#poller?.pollIfDue(now);
    if (now < this.#sunsetAt) return;
    this.#use(this.#table);
    this.host.emit({ type: "routing_changed", source: "sunset_at" });
  }

  /** Replaces one layer. A bad table changes nothing; its error is both reported and returned. */
  override(layer: Layer, value: unknown): ToolpinError | undefined {
    const { table, faults } = parseRouting(value);
    // The store and a source also speak to other deploys, but setRouting only to this one.
    if (layer === "setRouting") faults.push(...this.#unmatchedFaults(table));
    if (faults.length > 0) {
      const message = `The routing table was refused, and the last good one stays. ${describeFaults(faults)}`;
      const error = new ToolpinError("invalid_routing", message);
      this.#fail(layer, error);
      return error;
    }
    this.#failures.delete(layer);
    this.#layers.set(layer, table);
    const merged = this.#merged();
    if (sameJson(merged, this.#table)) return undefined;
    this.#use(merged);
    const unmatched = this.#unmatched(table);
    this.host.emit({
      type: "routing_changed",
      source: layer,
      ...(unmatched.length > 0 && { unmatched }),
    });
    return undefined;
  }

  /** Applies the same table again, for a host whose own state has changed. */
  reapply(): void {
    this.tick();
    this.#use(this.#table);
  }

  /** From now on a `sunset_at` is announced when it comes, and not only at the next call. */
  announceSunsets(): void {
    this.#isAnnouncing = true;
    this.#awaitSunset();
  }

  close(): void {
    this.#poller?.close();
    this.#isAnnouncing = false;
    this.#awaitSunset();
  }

  #unmatched(table: RoutingTable): VersionId[] {
    return unmatchedRows(table, this.host.versions).map(({ id }) => id);
  }

  #unmatchedFaults(table: RoutingTable, counts?: (row: RoutingRow) => boolean): RoutingFault[] {
    const { versions } = this.host;
    return unmatchedRows(table, versions)
      .filter(({ row }) => counts?.(row) ?? true)
      .map(({ id }) => unmatchedFault(id, versions));
  }

  #merged(): RoutingTable {
    return mergeRouting(this.#committed, ...LAYERS.map((layer) => this.#layers.get(layer) ?? {}));
  }

  #use(table: RoutingTable): void {
    const now = this.host.now();
    this.#table = table;
    this.#sunsetAt = nextSunset(table, now);
    this.#watchesClock = this.#poller !== undefined || this.#sunsetAt < Infinity;
    this.host.apply(table, now);
    this.#awaitSunset();
  }

  #awaitSunset(): void {
    clearTimeout(this.#sunsetTimer);
    if (!this.#isAnnouncing || this.#sunsetAt === Infinity || !allowsTimers()) return;
    this.#sunsetTimer = backgroundTimer(
      () => {
        this.tick();
        this.#awaitSunset();
      },
      Math.max(this.#sunsetAt - this.host.now(), 0),
    );
  }

  #fail(layer: Layer, cause: unknown): void {
    const reason = cause instanceof Error ? cause.message : typeof cause;
    if (layer !== "setRouting" && this.#failures.get(layer) === reason) return;
    this.#failures.set(layer, reason);
    this.host.emit({ type: "routing_failed", source: layer, cause });
  }
}

function stopsCalls({ killed, sunset_at, status }: RoutingRow): boolean {
  return Boolean(killed ?? sunset_at) || status === "rejecting" || status === "deleted";
}

function isSource(option: WrittenRouting | RoutingSource | undefined): option is RoutingSource {
  return typeof option?.load === "function";
}
