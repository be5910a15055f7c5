export type Limits = {
  /** Of the arguments as JSON text, in UTF-8. */
  maxBytes: number;
  /** Of nested objects and arrays; the arguments object is level 1. */
  maxDepth: number;
};

export const DEFAULT_LIMITS: Limits = { maxBytes: 1024 * 1024, maxDepth: 64 };

/** A UTF-16 unit takes one to three bytes, so most texts are settled by their length. */
export function exceedsBytes(text: string, maxBytes: number): boolean {
  if (text.length * 3 <= maxBytes) return false;
  return text.length > maxBytes || new TextEncoder().encode(text).length > maxBytes;
}
