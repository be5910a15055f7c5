export type Limits = {
  /** Of the arguments as JSON text, in UTF-8. */
  maxBytes: number;
  /** Of nested objects and arrays; the arguments object is level 1. */
  maxDepth: number;
  /** Of a result as JSON text, in UTF-8; and, apart from it, of what `withContent` adds. */
  maxResultBytes?: number;
  /** Of nested objects and arrays in a result. */
  maxResultDepth?: number;
  /** How many calls of one response `respond` runs. Later ones are refused. */
  maxCalls?: number;
};

export const DEFAULT_LIMITS: Required<Limits> = {
  maxBytes: 1024 * 1024,
  maxDepth: 64,
  maxResultBytes: 32 * 1024 * 1024,
  maxResultDepth: 256,
  maxCalls: 512,
};

/** No JSON text is longer than this many times its count of values and characters. */
export const MOST_BYTES_PER_UNIT = 26;

/** A UTF-16 unit takes one to three bytes, so most texts are settled by their length. */
export function exceedsBytes(text: string, maxBytes: number): boolean {
  if (text.length * 3 <= maxBytes) return false;
  return text.length > maxBytes || new TextEncoder().encode(text).length > maxBytes;
}
