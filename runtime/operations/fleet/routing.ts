// The committed table with a store's overrides on top, and changes to those overrides.
import type { VersionId } from "../../core/catalog.js";
import type { JsonObject } from "../../core/json.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { mergeRouting, soundTable, type RoutingTable } from "../../routing/table.js";
import { trimHistory } from "../../store/overrides.js";
import { readOverrides, type Overrides, type RoutingChange } from "../../store/records.js";
import { timeAt, type Store } from "../../store/store.js";
import { writeOverrides } from "../../store/stored-shares.js";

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

/** One version's changes, without the marks that only a merge reads. */
export function changesOf(history: RoutingChange[], { tool, version }: VersionId): RoutingChange[] {
  return history
    .filter((change) => change.tool === tool && change.schema_version === version)
    .map(({ from, to, by, at }) => ({ tool, schema_version: version, from, to, by, at }));
}

export type Decision<T> = { table: JsonObject; changes: RoutingChange[]; outcome: T };

/**
 * Writes what `decide` makes of the live routing, unless someone else writes first: then it decides
 * again on what they wrote. `now` is the store's time. A decision with no changes writes nothing.
 */
export async function changeRouting<T>(
  store: Store,
  decide: (live: LiveRouting, now: number) => Decision<T> | Promise<Decision<T>>,
): Promise<T> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const live = await readLiveRouting(store);
    const now = await timeAt(store);
    const { table, changes, outcome } = await decide(live, now);
    if (changes.length === 0) return outcome;
    const dated = changes.map((change) => ({ ...change, ...(store.now && { store_clock: true }) }));
    const next: Overrides = { table, history: trimHistory([...live.history, ...dated]) };
    // Following the clock keeps revisions rising even after a store has lost its data.
    const revision = Math.max(live.revision + 1, now);
    const text = writeOverrides(next);
    if (await store.writeRouting({ revision, text }, live.revision)) return outcome;
  }
  const message = "Others kept changing the store's routing, so nothing was written. Try again.";
  throw new ToolpinError("store_unavailable", message);
}
