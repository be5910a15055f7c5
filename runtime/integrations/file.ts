import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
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
      const repeated = repeatedKey(text);
      if (repeated === undefined) return table;
      throw new Error(`${String(file)} has ${repeated} twice in one object. Merge the two.`);
    },
  };
}

/** In valid JSON text. `JSON.parse` keeps only the last, and the first may have held a kill. */
function repeatedKey(text: string): string | undefined {
  const objects: Set<string>[] = [];
  for (const [token, key = "", colon] of text.matchAll(/("(?:[^"\\]|\\.)*")(\s*:)?|[{}]/g)) {
    if (token === "{") objects.push(new Set());
    else if (token === "}") objects.pop();
    else if (colon !== undefined) {
      if (objects.at(-1)?.has(key)) return key;
      objects.at(-1)?.add(key);
    }
  }
  return undefined;
}
