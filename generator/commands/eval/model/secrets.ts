import { clip, printable } from "../../../../runtime/core/text.js";
import { hidePasswords, hideSecrets } from "../../import/address.js";
import type { Completion } from "./types.js";

/** Anything shorter may well be a word of the answer, like the placeholder keys of local servers. */
const KEY_LIKE = /^(?=.*\d)\S{16,}$/;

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
    // OpenAI shows both ends of a key that it refuses, with stars between them.
    const words = hideSecrets(message, this.spellings)
      .split(/\s+/)
      .map((word) => (word.includes("****") ? "***" : word));
    return printable(clip(hidePasswords(words.slice(0, 200).join(" ")), 400));
  }

  hideInAnswer(completion: Completion): Completion {
    const keys = this.spellings.filter((secret) => KEY_LIKE.test(secret));
    return JSON.parse(
      JSON.stringify(completion, (_name, value: unknown) =>
        typeof value === "string" ? hideSecrets(value, keys) : value,
      ),
    );
  }
}
