import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { findRepeatedKey } from "../core/json-text/repeated-keys.js";
import type { RoutingSource } from "../routing/source.js";

/**
 * Routing overrides from a JSON file, for the `routing` option. The file is read again every
 * `ttlMs`, which, unlike file-system events, also sees a swapped symlink or a network volume.
 */
export function routingFile(path: string | URL, options: { ttlMs?: number } = {}): RoutingSource {
  const file = typeof path === "string" ? resolve(path) : path;
  return {
    ttlMs: options.ttlMs ?? 250,
    async load(signal) {
      const text = new TextDecoder().decode(await readFile(file, { signal }));
      let table: unknown;
      try {
        table = JSON.parse(text);
      } catch (cause) {
        throw new Error(`${String(file)} is not JSON: ${String(cause)}`, { cause });
      }
      // `JSON.parse` keeps only the last, and the first may have held a kill.
      const repeated = findRepeatedKey(text);
      if (repeated === undefined) return table;
      throw new Error(`${String(file)} has "${repeated.join(".")}" twice. Merge the two.`);
    },
  };
}
