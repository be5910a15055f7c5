import type { Found, RecordedCall, RecordedResult } from "./find.js";

/** A call and its result. `Source` says which recording each was found in. */
export type Exchange<Source> = {
  call: RecordedCall;
  source: Source;
  answer?: { result: RecordedResult; source: Source };
};

/** Matches results to calls. Ids repeat in real conversations, and Gemini's may be missing. */
export class Pairing<Source> {
  /** Oldest first, by id and by name. */
  readonly #unanswered = new Map<string, Exchange<Source>[]>();

  /** Returns the calls among `found`. Each gets its `answer` now or from a later recording. */
  add(found: readonly Found[], source: Source): Exchange<Source>[] {
    const exchanges: Exchange<Source>[] = [];
    for (const item of found) {
      if (item.kind === "result") {
        this.#answer(item, source);
        continue;
      }
      const exchange = { call: item, source };
      exchanges.push(exchange);
      if (item.format === undefined) continue;
      for (const key of keysOf(item)) {
        const waiting = this.#unanswered.get(key) ?? [];
        waiting.push(exchange);
        this.#unanswered.set(key, waiting);
      }
    }
    return exchanges;
  }

  /** Stops waiting for a call's result. */
  forget(exchange: Exchange<Source>): void {
    for (const key of keysOf(exchange.call)) {
      const waiting = this.#unanswered.get(key) ?? [];
      const index = waiting.lastIndexOf(exchange);
      if (index !== -1) waiting.splice(index, 1);
      if (waiting.length === 0) this.#unanswered.delete(key);
    }
  }

  /** Results answer the latest turn that has such a call, in the order of its calls. */
  #answer(result: RecordedResult, source: Source): void {
    const [byId, byName] = [`id ${result.id}`, `name ${result.name}`];
    const waiting =
      (result.id === undefined ? undefined : this.#unanswered.get(byId)) ??
      this.#unanswered.get(byName)?.filter(({ call }) => !call.id || !result.id);
    const turn = waiting?.at(-1)?.call.turn;
    const exchange = waiting?.find(({ call }) => call.turn === turn);
    if (exchange === undefined) return;
    exchange.answer = { result, source };
    this.forget(exchange);
  }
}

function keysOf({ id, name }: RecordedCall): string[] {
  return id === undefined ? [`name ${name}`] : [`id ${id}`, `name ${name}`];
}
