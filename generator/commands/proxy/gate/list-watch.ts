// One connection's knowledge of the upstream's list, and when that is read again.
import { repeat } from "../../../../runtime/core/time.js";
import { SERVER_ERROR, type Fields } from "../../../../runtime/integrations/mcp/index.js";
import type { Front } from "./front.js";
import { envelopeOf, type Message } from "./messages.js";
import type { Reviews } from "./reviews.js";
import type { ListFailure, OwnRequests, UpstreamList } from "./upstream-list.js";

export type Reading = UpstreamList & { front: Front };

/** A client's request, with what its transport knew of it. The gate's own requests imitate the latest. */
export type Origin = { message: Message; extra: unknown };

type Parts = {
  reviews: Reviews;
  own: OwnRequests;
  intervalMs: number;
  toUpstream(message: Message, extra: unknown): void;
  /** The list that clients are shown may have changed. */
  onChange(): void;
  log(line: string): void;
};

export class ListWatch {
  origin: Origin | undefined;
  #latest: Reading | undefined;
  /** Raised whenever what has been read may no longer hold. */
  #epoch = 0;
  #trustedIn = -1;
  #started = 0;
  #applied = 0;
  #shared: { epoch: number; reading: Promise<Reading | ListFailure> } | undefined;
  #lastFailure: string | undefined;
  #stopTimer: (() => void) | undefined;
  #unsubscribe: (() => void) | undefined;
  #isClosed = false;

  constructor(private readonly parts: Parts) {}

  get hasBegun(): boolean {
    return this.#started > 0;
  }

  /** The front that calls may use without reading the list first. */
  get trusted(): Front | undefined {
    return this.#trustedIn === this.#epoch ? this.#latest?.front : undefined;
  }

  get latest(): Front | undefined {
    return this.#latest?.front;
  }

  /** No call goes on until the list has been read again. */
  distrust(): void {
    this.#epoch += 1;
  }

  /** Joins a reading that is under way, unless the list has changed since that began. */
  refresh(): Promise<Reading | ListFailure> {
    if (this.#shared?.epoch === this.#epoch) return this.#shared.reading;
    const reading = this.read(envelopeOf(this.origin?.message), this.origin?.extra).finally(() => {
      if (this.#shared?.reading === reading) this.#shared = undefined;
    });
    this.#shared = { epoch: this.#epoch, reading };
    return reading;
  }

  async read(meta: Fields | undefined, extra: unknown): Promise<Reading | ListFailure> {
    const { own, reviews, intervalMs } = this.parts;
    const [epoch, turn] = [this.#epoch, (this.#started += 1)];
    if (!this.#isClosed) this.#stopTimer ??= repeat(intervalMs, () => this.refresh());
    const list = await own.readList((message) => this.parts.toUpstream(message, extra), meta);
    if ("error" in list) return this.#failed(list);
    this.#lastFailure = undefined;
    if (this.#isClosed)
      return { error: { code: SERVER_ERROR, message: "The connection was closed." } };
    if (turn < this.#applied && this.#latest !== undefined) return this.#latest;
    const reading = { ...list, front: reviews.take(list.tools) };
    this.#applied = turn;
    this.#trustedIn = epoch;
    this.#moveTo(reading);
    return reading;
  }

  close(): void {
    this.#isClosed = true;
    this.#stopTimer?.();
    this.#moveTo(undefined);
  }

  #failed(failure: ListFailure): ListFailure {
    this.#trustedIn = -1;
    const { message } = failure.error;
    if (message !== this.#lastFailure && !this.#isClosed)
      this.parts.log(`No tool is served until the upstream's list can be read: ${message}`);
    this.#lastFailure = message;
    return failure;
  }

  #moveTo(reading: Reading | undefined): void {
    const [before, now] = [this.#latest?.front, reading?.front];
    this.#latest = reading;
    if (before !== undefined) before.users -= 1;
    if (before === now) return;
    this.#unsubscribe?.();
    this.#unsubscribe = now?.toolbox.onRoutingChange(() => this.parts.onChange());
    if (before !== undefined && now !== undefined) this.parts.onChange();
  }
}
