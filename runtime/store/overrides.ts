// Merges the store's routing with what a process last read from it, row by row. Revisions and
// clocks cannot say which is newer once a store has been emptied, so each row's history does.
import { canonicalJson, own, setOwn } from "../core/json.js";
import { groupBy } from "../core/lists.js";
import { mergeRouting, type RoutingRow, type RoutingTable } from "../routing/table.js";
import type { RoutingChange } from "./records.js";

const CHANGES_KEPT_PER_VERSION = 10;
const FIELDS = ["status", "killed", "sunset_at", "migration_url", "handler", "share"] as const;
type Field = (typeof FIELDS)[number];

export type SoundOverrides = { table: RoutingTable; history: RoutingChange[] };

/** One version's row, and its changes, oldest first. */
type Row = { fields: RoutingRow; changes: RoutingChange[] };

function rowKey({ tool, schema_version }: RoutingChange): string {
  return `${tool}@${schema_version}`;
}

/** The same in every copy of a change, which may have gained a mark or a lift: see `withLift`. */
function identity({ at, by, to }: RoutingChange): string {
  return canonicalJson([at, by, { killed: null, ...to }]);
}

function sets({ to, reset }: RoutingChange, field: Field): boolean {
  return reset === true || Object.hasOwn(to, field);
}

/** Each version's last changes, and older ones that are still the last to have set a field. */
export function trimHistory(history: RoutingChange[]): RoutingChange[] {
  const kept = new Set(
    [...groupBy(history, rowKey).values()].flatMap((changes) => [
      ...changes.slice(-CHANGES_KEPT_PER_VERSION),
      ...FIELDS.map((field) => changes.findLast((change) => sets(change, field))),
    ]),
  );
  return history.filter((change) => kept.has(change));
}

/** `stored`, with whatever it has lost of `held` put back. Changes put back are marked `restored`. */
export function mergeOverrides(held: SoundOverrides, stored: SoundOverrides): SoundOverrides {
  const heldChanges = groupBy(held.history, rowKey);
  const storedChanges = groupBy(stored.history, rowKey);
  for (const [key, all] of storedChanges) storedChanges.set(key, withLift(all, stored.table));
  const changes = new Map(storedChanges);
  for (const [key, mine] of heldChanges) {
    changes.set(key, interleave(mine, storedChanges.get(key) ?? []));
  }

  const table: RoutingTable = {};
  for (const [tool, rows] of Object.entries(mergeRouting(held.table, stored.table))) {
    const merged = Object.keys(rows).map((version): [string, RoutingRow] => {
      const key = `${tool}@${version}`;
      const mine = own(own(held.table, tool), version) ?? {};
      const fields = own(own(stored.table, tool), version) ?? {};
      const theirs = { fields, changes: storedChanges.get(key) ?? [] };
      return [version, mergeRow(mine, theirs, changes.get(key) ?? [])];
    });
    const kept = merged.filter(([, row]) => Object.keys(row).length > 0);
    if (kept.length > 0) setOwn(table, tool, Object.fromEntries(kept));
  }
  return { table, history: trimHistory([...changes.values()].flat()) };
}

/**
 * The first release leaves a `--revive` out of its change if there was no kill to lift, as on an
 * emptied store. The row still shows it, so it is credited to the likeliest of the row's changes.
 */
function withLift(changes: RoutingChange[], table: RoutingTable): RoutingChange[] {
  const lift = changes.find(({ to }) => Object.keys(to).length === 0) ?? changes[0];
  const row = lift && own(own(table, lift.tool), String(lift.schema_version));
  if (row?.killed !== null || changes.some((change) => sets(change, "killed"))) return changes;
  return changes.map((each) =>
    each === lift ? { ...each, to: { ...each.to, killed: null } } : each,
  );
}

/** Each field comes from the side that has the last of `changes` to set it. */
function mergeRow(held: RoutingRow, stored: Row, changes: RoutingChange[]): RoutingRow {
  const entries = FIELDS.map((field): [Field, unknown] => {
    const last = changes.findLast((change) => sets(change, field));
    const lastStored = stored.changes.findLast((change) => sets(change, field));
    // The history may have been cut short, or the table written by hand.
    const isStored = lastStored === undefined ? field in stored.fields : lastStored === last;
    return [field, (isStored ? stored.fields : held)[field]];
  });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Two histories of one row as one, which keeps the order of each. It is built from the newest back. */
function interleave(held: RoutingChange[], stored: RoutingChange[]): RoutingChange[] {
  const heldIds = new Set(held.map(identity));
  const storedIds = new Set(stored.map(identity));
  const isLost = (change: RoutingChange): boolean => !storedIds.has(identity(change));
  const isNew = (change: RoutingChange): boolean => !heldIds.has(identity(change));
  const [mine, theirs] = [[...held], [...stored]];
  const merged: RoutingChange[] = [];
  for (let last = mine.at(-1); last !== undefined; last = mine.at(-1)) {
    const other = theirs.at(-1);
    const isOtherLater =
      other !== undefined &&
      (!isLost(last) || (isNew(other) && cameLater(theirs.filter(isNew), mine.filter(isLost))));
    if (isOtherLater) merged.unshift(...theirs.splice(-1));
    else if (isLost(last)) merged.unshift({ ...last, restored: true });
    if (!isOtherLater || identity(other) === identity(last)) mine.pop();
  }
  return [...theirs, ...merged];
}

/** Whether the last of the store's changes follows the held ones, where neither knew of the other. */
function cameLater(stored: RoutingChange[], held: RoutingChange[]): boolean {
  // A command wrote it to the store as it is now, so after the store had lost the held changes.
  if (stored.at(-1)?.restored !== true) return true;
  // Another process put it back, and the store has been emptied more than once.
  const [theirs, mine] = [stored, held].map((all) => all.findLast((each) => sets(each, "killed")));
  if (theirs === undefined || mine === undefined)
    return timeOf(stored.at(-1)) >= timeOf(held.at(-1));
  if (theirs.store_clock && mine.store_clock) return timeOf(theirs) >= timeOf(mine);
  return typeof theirs.to.killed === "string" || typeof mine.to.killed !== "string";
}

function timeOf(change: RoutingChange | undefined): number {
  return Date.parse(change?.at ?? "");
}
