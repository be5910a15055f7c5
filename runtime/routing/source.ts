import { allowsTimers, backgroundTimer, within, type Timer } from "../core/time.js";
import { ToolpinError } from "../core/toolpin-error.js";

/** Somewhere to fetch routing overrides from, such as a flag service or a key-value store. */
export type RoutingSource = {
  /** Returns the whole table of overrides, or a promise of it. */
  load(signal: AbortSignal): unknown;
  /** How long a table is used before it is loaded again. 5 seconds by default. */
  ttlMs?: number;
};

const DEFAULT_TTL_MS = 5000;
const LOAD_WAIT_MS = 2000;
const LOAD_TIMEOUT_MS = 10_000;
const SHORTEST_PAUSE_MS = 50;

type Receiver = { receive(table: unknown): void; fail(cause: unknown): void };

/** Loads a source whenever its time to live has passed, one load at a time. */
export class Poller {
  readonly #ttlMs: number;
  /** Calls compare this with the clock, because a serverless host freezes timers between them. */
  #dueAt = Infinity;
  #timer: Timer | undefined;
  /** The one load whose answer counts. An abandoned one may still answer, with an older table. */
  #current: AbortController | undefined;
  #loaded: Promise<void> | undefined;
  #closed = false;

  constructor(
    private readonly source: RoutingSource,
    private readonly receiver: Receiver,
    private readonly now: () => number,
  ) {
    this.#ttlMs = source.ttlMs ?? DEFAULT_TTL_MS;
    if (typeof this.#ttlMs !== "number" || !(this.#ttlMs >= 0)) {
      throw new ToolpinError("invalid_options", "routing.ttlMs must be a number, 0 or more.");
    }
  }

  /** Resolves when the first load has ended. */
  start(): Promise<void> {
    return this.#loaded ?? this.#load();
  }

  /** Loads now, whatever the time to live, unless a load is still within its time. */
  reload(now: number): void {
    if (this.#current === undefined) void this.#load();
    else this.pollIfDue(now);
  }

  pollIfDue(now: number): void {
    if (now >= this.#dueAt) void this.#load();
  }

  /** Resolves when the load under way has ended, or has taken too long to wait for. */
  async settle(): Promise<void> {
    if (this.#current && this.#loaded) await within(LOAD_WAIT_MS, this.#loaded, () => undefined);
  }

  close(): void {
    this.#closed = true;
    this.#current?.abort();
    this.#current = undefined;
    this.#schedule(Infinity, undefined);
  }

  #load(): Promise<void> {
    // If it is too early for this host, the first call starts the load.
    if (this.#closed || !allowsTimers()) return Promise.resolve();
    return (this.#loaded = this.#attempt());
  }

  async #attempt(): Promise<void> {
    const startedAt = this.now();
    const attempt = new AbortController();
    const finish = (report: () => void): void => {
      if (this.#current !== attempt) return;
      this.#current = undefined;
      const pause = Math.max(this.#ttlMs, SHORTEST_PAUSE_MS);
      this.#schedule(
        startedAt + this.#ttlMs,
        backgroundTimer(() => void this.#load(), pause),
      );
      report();
    };
    const giveUp = (): void => {
      finish(() =>
        this.receiver.fail(new Error(`load() gave no answer in ${LOAD_TIMEOUT_MS} ms.`)),
      );
      attempt.abort();
    };
    this.#current = attempt;
    // A host may drop both the load and its timer when a request ends. Then a call starts another.
    this.#schedule(startedAt + 2 * LOAD_TIMEOUT_MS, backgroundTimer(giveUp, LOAD_TIMEOUT_MS));
    try {
      const table: unknown = await this.source.load(attempt.signal);
      finish(() => this.receiver.receive(table));
    } catch (cause) {
      finish(() => this.receiver.fail(cause));
    }
  }

  #schedule(dueAt: number, timer: Timer | undefined): void {
    clearTimeout(this.#timer);
    this.#dueAt = dueAt;
    this.#timer = timer;
  }
}
