import { readArguments } from "../../call/index.js";
import { sameJson } from "../../core/json.js";
import type { StoredApproval } from "../../providers/stored/index.js";
import type { Found, Mention, RecordedCall, RecordedResult } from "./find.js";

/** A call and its result. `Source` says which recording each was found in. */
export type Exchange<Source> = {
  call: RecordedCall;
  source: Source;
  answer?: { result: RecordedResult; source: Source };
  /** The call's id also appears on an item of unknown shape, which may be its result. */
  isMentioned: boolean;
  approvals: (StoredApproval & { source: Source })[];
  /** The same call comes again later, as in a log of a response and then of the next request. */
  isRepeated?: boolean;
  /** The exchange that this one repeats, which shares its answer. */
  repeats?: Exchange<Source>;
};

/** A result or an id that matches no waiting call. */
export type Stray = RecordedResult | Mention;

/** The unanswered calls of one turn, in order. */
type Waiting<Source> = { turn: unknown; exchanges: Set<Exchange<Source>> };

/** How many ids are remembered in case their calls come later. */
const MOST_EARLY = 1000;

const ANY = "";

/**
 * Matches results to calls. Ids repeat in real conversations and may be missing, as may names, so a
 * result answers the latest turn that has such a call, in the order of its calls.
 */
export class Pairing<Source> {
  readonly #waiting = new Map<string, Waiting<Source>>();
  readonly #early = new Set<string>();
  readonly #byApproval = new Map<string | undefined, Exchange<Source>>();
  #turn = 0;

  constructor(private readonly onStray?: (stray: Stray, source: Source) => void) {}

  /** Returns the calls among `found`. Each gets its `answer` now or from a later recording. */
  add(found: readonly Found[], source: Source): Exchange<Source>[] {
    const exchanges: Exchange<Source>[] = [];
    for (const item of found) {
      if (item.kind === "call") exchanges.push(this.#ask(item, source));
      else if (item.kind === "result") this.#answer(item, source);
      else if (item.kind === "pause") this.#turn += 1;
      else if (item.kind === "approval") this.#approve(item, source);
      else if (item.kind === "mention" && !this.#mention(item.id)) this.onStray?.(item, source);
    }
    return exchanges;
  }

  /** Stops waiting for a call's result. */
  forget(exchange: Exchange<Source>): void {
    for (const { id } of exchange.approvals) this.#byApproval.delete(id);
    for (const key of keysOf(exchange.call)) {
      const exchanges = this.#waiting.get(key)?.exchanges;
      if (exchanges?.delete(exchange) && exchanges.size === 0) this.#waiting.delete(key);
    }
  }

  #ask(call: RecordedCall, source: Source): Exchange<Source> {
    // Such a call says by itself whether it has a result.
    const isSelfContained = call.failInPlace !== undefined;
    const isMentioned = !isSelfContained && call.id !== undefined && this.#early.delete(call.id);
    const exchange: Exchange<Source> = {
      call,
      source,
      isMentioned,
      approvals: call.approval ? [{ ...call.approval, source }] : [],
    };
    if (call.result !== undefined) return { ...exchange, answer: { result: call.result, source } };
    if (isSelfContained) return exchange;
    const earlier = call.id === undefined ? undefined : this.#waiting.get(`id ${call.id}`);
    const [twin] = earlier?.exchanges ?? [];
    if (twin !== undefined && earlier?.turn !== call.list && isSameCall(twin.call, call)) {
      twin.isRepeated = true;
      exchange.repeats = twin;
      this.forget(twin);
    }
    for (const key of keysOf(call)) {
      // A streamed turn is stored as several messages, but an id that recurs in another is a copy.
      const turn = key.startsWith("id ") ? call.list : this.#turn;
      const waiting = this.#waiting.get(key);
      if (waiting !== undefined && waiting.turn === turn) waiting.exchanges.add(exchange);
      else this.#waiting.set(key, { turn, exchanges: new Set([exchange]) });
    }
    return exchange;
  }

  #answer(result: RecordedResult, source: Source): void {
    this.#turn += 1;
    const exchange = this.#callOf(result);
    if (exchange !== undefined) {
      for (let each: Exchange<Source> | undefined = exchange; each; each = each.repeats)
        each.answer = { result, source };
      return this.forget(exchange);
    }
    if (result.id === undefined || !this.#mention(result.id)) this.onStray?.(result, source);
  }

  #approve(approval: StoredApproval, source: Source): void {
    const { id, callId } = approval;
    const [asked] =
      callId === undefined ? [] : (this.#waiting.get(`id ${callId}`)?.exchanges ?? []);
    const exchange = asked ?? this.#byApproval.get(id);
    if (exchange === undefined) return;
    exchange.approvals.push({ ...approval, source });
    this.#byApproval.set(id, exchange);
  }

  #callOf({ id, name }: RecordedResult): Exchange<Source> | undefined {
    const [byId] = (id === undefined ? [] : this.#waiting.get(`id ${id}`)?.exchanges) ?? [];
    if (byId !== undefined) return byId;
    const others = this.#waiting.get(name === undefined ? ANY : `name ${name}`)?.exchanges;
    const [next] = others ?? [];
    return id === undefined || next?.call.id === undefined ? next : undefined;
  }

  /** Says whether a call with this id is waiting. */
  #mention(id: string): boolean {
    const waiting = [`id ${id}`, `bare ${id}`].flatMap((key) => this.#waiting.get(key) ?? []);
    for (const { exchanges } of waiting) for (const each of exchanges) each.isMentioned = true;
    if (waiting.length > 0) return true;
    this.#early.add(id);
    const [oldest = id] = this.#early;
    if (this.#early.size > MOST_EARLY) this.#early.delete(oldest);
    return false;
  }
}

function isSameCall(a: RecordedCall, b: RecordedCall): boolean {
  return a.name === b.name && sameJson(readArguments(a.arguments), readArguments(b.arguments));
}

/** Whether it is in neither a provider's shape nor a framework's. */
export function isBare({ format, isInFramework, isLookAlike }: RecordedCall): boolean {
  return isLookAlike === true || (format === undefined && !isInFramework);
}

/** Whether something later may turn out to be its result. */
export function isWaiting({ call, answer }: Exchange<unknown>): boolean {
  return answer === undefined && !call.failInPlace && (!isBare(call) || call.id !== undefined);
}

/** No result is paired with a bare call, but its id can show that there is one. */
function keysOf(call: RecordedCall): string[] {
  const { id, name } = call;
  if (isBare(call)) return id === undefined ? [] : [`bare ${id}`];
  return id === undefined ? [ANY, `name ${name}`] : [ANY, `name ${name}`, `id ${id}`];
}
