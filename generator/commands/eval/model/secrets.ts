import { clip, printable } from "../../../../runtime/core/text.js";
import { hidePasswords, hideSecrets } from "../../import/address.js";
import type { Completion, ModelRequest } from "./types.js";

/** Anything shorter may well be a word of the answer, like the placeholder keys of local servers. */
const SHORTEST_KEY_IN_ANSWER = 16;
/** Anything shorter, like the 1 of `?version=1`, is hidden only where it is a whole word. */
const SHORTEST_KEY_IN_WORD = 6;

/** Takes keys out of what a provider sent, before it is printed or stored. */
export class Secrets {
  private readonly spellings: string[];

  constructor(secrets: string[]) {
    const spellings = secrets.flatMap((secret) => [
      secret,
      encodeURIComponent(secret),
      JSON.stringify(secret).slice(1, -1),
    ]);
    // The longest first, so that hiding one never leaves part of another.
    this.spellings = [...new Set(spellings)].toSorted((a, b) => b.length - a.length);
  }

  /** One short line. */
  hideInError(message: string): string {
    const long = this.spellings.filter(({ length }) => length >= SHORTEST_KEY_IN_WORD);
    const words = hideSecrets(message, long)
      .split(/\s+/, 200)
      // OpenAI shows both ends of a key that it refuses, with stars between them.
      .map((word) => (word.includes("****") ? "***" : word))
      .map((word) =>
        word.replace(/[\w-]+/g, (part) => (this.spellings.includes(part) ? "***" : part)),
      );
    return printable(clip(hidePasswords(words.join(" ")), 400));
  }

  /** Text that the request itself holds is left, since hiding it would change a call. */
  hideInAnswer(completion: Completion, request: ModelRequest): Completion {
    const asked = JSON.stringify(request);
    const keys = this.spellings.filter(
      (secret) => secret.length >= SHORTEST_KEY_IN_ANSWER && !asked.includes(secret),
    );
    return JSON.parse(
      JSON.stringify(completion, (_name, value: unknown) =>
        typeof value === "string" ? hideSecrets(value, keys) : value,
      ),
    );
  }
}
