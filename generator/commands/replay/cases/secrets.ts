// A secret that a call holds is often in the user's text and in results too.
import { isJsonText, isRecord, type Json } from "../../../../runtime/core/json.js";
import { PLACEHOLDER, SHORTEST_SOUGHT } from "../redact.js";

const WORD = /[\p{L}\p{N}]+/gu;
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Finds any of many secrets in one pass over a text. */
export class SecretIndex {
  readonly #secrets = new Set<string>();
  /** For the first characters of a secret, the lengths of those that start so. */
  readonly #lengths = new Map<string, Set<number>>();

  add(secret: string): void {
    if (secret.length < SHORTEST_SOUGHT) return;
    // Text may quote JSON, in which a secret has escapes.
    for (const form of [secret, JSON.stringify(secret).slice(1, -1)]) {
      const start = form.slice(0, SHORTEST_SOUGHT);
      this.#secrets.add(form);
      this.#lengths.set(start, (this.#lengths.get(start) ?? new Set<number>()).add(form.length));
    }
  }

  *spansIn(text: string): Generator<[start: number, end: number]> {
    if (this.#secrets.size === 0) return;
    for (let start = 0; start + SHORTEST_SOUGHT <= text.length; start += 1) {
      for (const length of this.#lengths.get(text.slice(start, start + SHORTEST_SOUGHT)) ?? [])
        if (this.#secrets.has(text.slice(start, start + length))) yield [start, start + length];
    }
  }
}

/** Those of every conversation, and one conversation's `short` ones, which are sought as whole words. */
export class Secrets {
  constructor(
    private readonly index: SecretIndex,
    private readonly short: ReadonlySet<string>,
  ) {}

  repeatedIn(args: Json): string[] {
    const texts: string[] = [];
    JSON.stringify(args, (key, value: unknown) => {
      texts.push(key, isRecord(value) || Array.isArray(value) ? "" : String(value));
      return value;
    });
    return texts.flatMap((text) =>
      [...this.index.spansIn(text)].map((span) => text.slice(...span)),
    );
  }

  /** Text, or any other value as JSON text. JSON stays JSON, whatever escapes it spells a secret with. */
  hideIn(value: unknown): string {
    const text = typeof value === "string" ? value : JSON.stringify(value);
    if (!/^\s*[[{]/.test(text) || !isJsonText(text)) return this.#hide(text);
    return text.replace(JSON_TOKEN, (token) => {
      const plain: string = token.startsWith('"') ? JSON.parse(token) : token;
      const hidden = this.#hide(plain);
      return hidden === plain ? token : JSON.stringify(hidden);
    });
  }

  #hide(text: string): string {
    let [hidden, done] = ["", 0];
    for (const [start, end] of this.index.spansIn(text)) {
      if (start >= done) hidden += text.slice(done, start) + PLACEHOLDER;
      done = Math.max(done, end);
    }
    hidden += text.slice(done);
    if (this.short.size === 0) return hidden;
    return hidden.replace(WORD, (word) => (this.short.has(word) ? PLACEHOLDER : word));
  }
}
