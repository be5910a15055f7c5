// The committed table with a store's overrides on top, and changes to those overrides.
import type { VersionId } from "../../core/catalog.js";
import type { JsonObject } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { mergeRouting, soundTable, type RoutingTable } from "../../routing/table.js";
import { readOverrides, type Overrides, type RoutingChange } from "../../store/records.js";
import type { Store } from "../../store/store.js";
import { label } from "./project.js";

const CHANGES_KEPT_PER_VERSION = 10;
const ATTEMPTS = 20;

export type LiveRouting = Overrides & { revision: number };

export async function readLiveRouting(store: Store): Promise<LiveRouting> {
  const stored = (await store.readRouting()) ?? { revision: 0, text: "" };
  return { ...readOverrides(stored), revision: stored.revision };
}

/** Throws `invalid_routing` if either table has a bad row. */
export function effectiveTable(committed: JsonObject, overrides: JsonObject): RoutingTable {
  const reset = " To clear a row of the store's, run toolpin route <tool>@<version> --reset.";
  return mergeRouting(
    soundTable(committed, "routing.json has a bad routing row."),
    soundTable(overrides, "The store has a bad routing row.", reset),
  );
}

export function changesOf(history: RoutingChange[], { tool, version }: VersionId): RoutingChange[] {
  return history.filter((change) => change.tool === tool && change.schema_version === version);
}

export type Decision<T> = { table: JsonObject; changes: RoutingChange[]; outcome: T };

/**
 * Writes what `decide` makes of the live routing, unless someone else writes first: then it decides
 * again on what they wrote. A decision with no changes writes nothing.
 */
export async function changeRouting<T>(
  store: Store,
  decide: (live: LiveRouting) => Decision<T> | Promise<Decision<T>>,
): Promise<T> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const live = await readLiveRouting(store);
    const { table, changes, outcome } = await decide(live);
    if (changes.length === 0) return outcome;
    const next: Overrides = { table, history: trimmed([...live.history, ...changes]) };
    // Following the clock keeps revisions rising even after a store has lost its data.
    const revision = Math.max(live.revision + 1, Date.now());
    const text = JSON.stringify(next);
    if (await store.writeRouting({ revision, text }, live.revision)) return outcome;
  }
  const message = "Others kept changing the store's routing, so nothing was written. Try again.";
  throw new ToolpinError("store_unavailable", message);
}

function trimmed(history: RoutingChange[]): RoutingChange[] {
  const byVersion = groupBy(history, ({ tool, schema_version: version }) =>
    label({ tool, version }),
  );
  const kept = new Set(
    [...byVersion.values()].flatMap((all) => all.slice(-CHANGES_KEPT_PER_VERSION)),
  );
  return history.filter((change) => kept.has(change));
}
