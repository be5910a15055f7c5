// A toolbox over a catalog written by hand, for tests that need no generator.
import { CATALOG_FORMAT } from "../../runtime/core/catalog.js";
import type { Catalog, ToolEntry } from "../../runtime/core/catalog.js";
import { readingsOf, signalsOf } from "../../runtime/operations/fleet/status.js";
import type { Store } from "../../runtime/store/store.js";
import { openToolbox } from "../../runtime/toolbox/toolbox.js";

const input = { type: "object", properties: { q: { type: "string" } }, required: ["q"] };

export function toolEntry(name: string, newest: number, rest: Partial<ToolEntry> = {}): ToolEntry {
  const versions = Array.from({ length: newest }, (_, index) => ({
    version: index + 1,
    major: 1,
    compiled: {
      hash: String(index).repeat(16),
      contract: JSON.stringify({ input }),
      acceptsInput: (value) => typeof value.q === "string",
    },
    ...((index + 1 < newest || rest.replacedBy) && { next: { upgrade: (args) => args } }),
  }));
  return { name, versions, ...rest };
}

export function catalogOf(fields: Partial<Catalog> = {}): Catalog {
  const tools = [toolEntry("search", 2)];
  const defaults = {
    catalogFormat: CATALOG_FORMAT,
    scheme: "suffix",
    format: "mcp",
    strict: false,
  } as const;
  return { ...defaults, tools, agents: {}, routing: {}, ...fields };
}

export function toolboxOf(options = {}, catalog = catalogOf()) {
  const handlers = Object.fromEntries(catalog.tools.map(({ name }) => [name, () => "found"]));
  return openToolbox(catalog, { handlers, ...options });
}

export const call = (name: string, q: unknown = "cats") => ({ name, arguments: { q } });

export async function signalsIn(store: Store, version?: number) {
  const readings = readingsOf(await store.readCounts(0));
  return signalsOf(readings.filter((each) => version === undefined || each.version === version));
}

/** A store behind a connection that can be cut, before a request arrives or after it is carried out. */
export function flaky(inner: Store) {
  const wire = { state: "up" as "up" | "down" | "losing-replies" | "hanging", inner };
  const methods = Object.keys(inner).map((name) => [
    name,
    async (...args: unknown[]) => {
      if (name === "close") return;
      if (wire.state === "hanging") return new Promise(() => {});
      if (wire.state === "down") throw new Error("down");
      const reply = await wire.inner[name](...args);
      if (wire.state === "losing-replies") throw new Error("reply lost");
      return reply;
    },
  ]);
  return Object.assign(wire, { store: Object.fromEntries(methods) as Store });
}
