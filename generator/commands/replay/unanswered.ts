// The calls that were upgraded with no result in sight, in case one turns up after all.
import type { RecordedCall, Stray } from "../../../runtime/operations/replay/index.js";

const MOST_IDS = 10_000;

export class Unanswered {
  readonly #byId = new Map<string, number>();
  /** Only this project's names come here, so they are few. */
  readonly #byName = new Map<string | undefined, number>();
  /** Those whose ids are missing, or past the limit. */
  readonly #onlyByName = new Map<string | undefined, number>();

  add({ id, name }: RecordedCall, line: number): void {
    this.#byName.set(name, line).set(undefined, line);
    if (id !== undefined && this.#byId.size < MOST_IDS) this.#byId.set(id, line);
    else this.#onlyByName.set(name, line).set(undefined, line);
  }

  /** The line of a call that this may answer. */
  lineFor(stray: Stray): number | undefined {
    if (stray.kind === "mention") return this.#byId.get(stray.id);
    if (stray.id === undefined) return this.#byName.get(stray.name);
    return this.#byId.get(stray.id) ?? this.#onlyByName.get(stray.name);
  }
}
