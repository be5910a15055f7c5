import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { NotJson } from "../core/json-copy.js";
import { parseDocument } from "../core/json-text/read.js";
import type { RoutingSource } from "../routing/source.js";

/**
 * Routing overrides from a JSON file, for the `routing` option. The file is read again every
 * `ttlMs`, which, unlike file-system events, also sees a swapped symlink or a network volume.
 *
 * @example
 * const toolbox = createToolbox({ handlers, routing: routingFile("/etc/app/routing.json") });
 */
export function routingFile(path: string | URL, options: { ttlMs?: number } = {}): RoutingSource {
  const file = typeof path === "string" ? resolve(path) : path;
  return {
    ttlMs: options.ttlMs ?? 250,
    async load(signal) {
      const text = new TextDecoder().decode(await readFile(file, { signal }));
      try {
        return parseDocument(text);
      } catch (cause) {
        const fault =
          cause instanceof NotJson ? `: ${cause.message}` : ` is not JSON: ${String(cause)}`;
        throw new Error(String(file) + fault, { cause });
      }
    },
  };
}
