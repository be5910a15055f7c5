// A process that has never read its live routing does not know what is killed, so it does not serve.
import { failed, type Failed } from "../call/index.js";
import { onAbort } from "../core/abort.js";
import { ToolpinError } from "../core/toolpin-error.js";
import type { LiveRouting } from "../routing/live.js";
import type { StoreLink } from "../store/link.js";

/** How often the unread sources are tried while someone waits for them. */
const RETRY_MS = 200;

export const WHEN_UNAVAILABLE = ["refuse", "serve-committed"] as const;
export type WhenUnavailable = (typeof WHEN_UNAVAILABLE)[number];

type Parts = {
  routing: LiveRouting;
  link: StoreLink;
  waitMs: number;
  whenUnavailable: WhenUnavailable;
  /** Called when the process becomes ready after it has turned someone away. */
  onRecovery(): void;
};

export class Readiness {
  /** Once true, always true: a running process keeps its last table through an outage. */
  isReady = false;
  readonly #waiting = new Set<() => void>();
  readonly #retryMs: number;
  #triedAt = -Infinity;
  #hasRefused = false;
  #isClosed = false;

  constructor(private readonly parts: Parts) {
    this.#retryMs = Math.min(RETRY_MS, parts.waitMs / 2);
    this.check();
  }

  /** Call whenever a source may have been read. */
  check(): void {
    if (this.#unread().length === 0) this.#open();
  }

  /**
   * Resolves to `isReady`, within `waitMs`. Each waiter has its own timers and makes its own tries,
   * since polling may be off, and a Worker's timers end with the request that set them.
   */
  async wait(signal?: AbortSignal): Promise<boolean> {
    this.check();
    if (this.isReady || this.#isClosed) return this.isReady;
    const { routing, link, waitMs, whenUnavailable } = this.parts;
    const isOptional = whenUnavailable === "serve-committed";
    const stops: (() => void)[] = [];
    await new Promise<void>((resolve) => {
      const giveUp = (): void => {
        routing.reportIfSilent(waitMs);
        if (isOptional) this.#open();
        resolve();
      };
      const deadline = setTimeout(giveUp, waitMs);
      const retries = setInterval(() => this.#retry(), this.#retryMs);
      this.#waiting.add(resolve);
      stops.push(() => {
        clearTimeout(deadline);
        clearInterval(retries);
        this.#waiting.delete(resolve);
      });
      if (signal) stops.push(onAbort(signal, resolve));
      const firstReads = isOptional && Promise.all([link.loading, routing.start()]);
      if (firstReads) void firstReads.then(giveUp);
      else this.#retry();
    });
    for (const stop of stops) stop();
    this.#hasRefused ||= !this.isReady;
    return this.isReady;
  }

  /** Throws `routing_unavailable` unless it becomes ready in time. */
  async require(): Promise<void> {
    if (!(await this.wait())) throw this.#error();
  }

  refusal(): Failed {
    const fields = {
      message: "The server is not ready to run tools yet, so the call was not run.",
      hint: "Send the same call again later.",
    };
    return failed("routing_unavailable", undefined, fields, { cause: this.#error() });
  }

  close(): void {
    this.#isClosed = true;
  }

  #error(): ToolpinError {
    return new ToolpinError(
      "routing_unavailable",
      `This process has not yet read the routing table from ${this.#unread().join(" or ")}, so it does not know what is killed. It keeps trying. The routing_failed and store_failed events give the cause.`,
    );
  }

  #unread(): string[] {
    const { routing, link } = this.parts;
    return [
      ...(routing.isPolled && !routing.has("routing") ? ["the routing option's source"] : []),
      ...(link.hasRouting && !routing.hasOnlyRefused("store") ? [] : ["the store"]),
    ];
  }

  #retry(): void {
    const { routing, link } = this.parts;
    // However many calls wait, a source that is struggling gets few requests.
    if (this.#isClosed || performance.now() - this.#triedAt < this.#retryMs / 2) return;
    this.#triedAt = performance.now();
    if (!routing.has("routing")) routing.reload();
    if (!link.hasRouting || routing.hasOnlyRefused("store"))
      void link.poll().then(() => this.check());
  }

  #open(): void {
    if (this.isReady) return;
    this.isReady = true;
    for (const wake of this.#waiting) wake();
    if (this.#hasRefused) this.parts.onRecovery();
  }
}
