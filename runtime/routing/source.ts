import { background, within } from "../store/time.js";
import { ToolpinError } from "../toolpin-error.js";

/** Somewhere to fetch routing overrides from, such as a flag service or a key-value store. */
export type RoutingSource = {
  /** Returns the whole table of overrides, or a promise of it. */
  load(signal: AbortSignal): unknown;
  /** How long a table is used before it is loaded again. 5 seconds by default. */
  ttlMs?: number;
};

const DEFAULT_TTL_MS = 5000;
const FIRST_LOAD_WAIT_MS = 2000;
const LOAD_TIMEOUT_MS = 10_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export type Timer = ReturnType<typeof setTimeout>;

/** A timer that does not keep the process alive. A delay of more than 24 days fires early. */
export function backgroundTimer(work: () => void, delayMs: number): Timer {
  return background(setTimeout(work, Math.min(delayMs, LONGEST_TIMER_MS)));
}

type Receiver = { receive(table: unknown): void; fail(cause: unknown): void };

/** Loads a source whenever its time to live has passed, one load at a time. */
export class Poller {
  readonly #ttlMs: number;
  /** Calls compare this with the clock, because a serverless host freezes timers between them. */
  #dueAt = Infinity;
  #timer: Timer | undefined;
  #loading: AbortController | undefined;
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

  /** Resolves when the first load has ended, or has taken too long to wait for. */
  start(): Promise<void> {
    return within(FIRST_LOAD_WAIT_MS, this.#load(), () =>
      this.receiver.fail(new Error(`load() gave no answer in ${FIRST_LOAD_WAIT_MS} ms.`)),
    );
  }

  pollIfDue(now: number): void {
    if (now >= this.#dueAt) void this.#load();
  }

  close(): void {
    this.#closed = true;
    this.#loading?.abort();
    this.#pause();
  }

  async #load(): Promise<void> {
    if (this.#closed) return;
    const loading = new AbortController();
    this.#loading = loading;
    this.#pause();
    this.#timer = backgroundTimer(() => {
      loading.abort();
      this.receiver.fail(new Error(`load() gave no answer in ${LOAD_TIMEOUT_MS} ms.`));
      this.#rest();
    }, LOAD_TIMEOUT_MS);

    // An abandoned load may still answer, with a table older than the one in use.
    try {
      const table: unknown = await this.source.load(loading.signal);
      if (!loading.signal.aborted) this.receiver.receive(table);
    } catch (cause) {
      if (!loading.signal.aborted) this.receiver.fail(cause);
    }
    if (!loading.signal.aborted) this.#rest();
  }

  #pause(): void {
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
  }

  #rest(): void {
    this.#pause();
    if (this.#closed) return;
    this.#dueAt = this.now() + this.#ttlMs;
    this.#timer = backgroundTimer(() => void this.#load(), Math.max(this.#ttlMs, 50));
  }
}
