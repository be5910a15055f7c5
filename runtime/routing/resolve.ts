import type { VersionId } from "../core/catalog.js";
import { own } from "../core/json.js";
import type { Kill, RoutingTable, Status } from "./table.js";

export type RoutedTool = {
  name: string;
  /** The versions that this deploy holds, oldest first. Any below them is pruned. */
  versions: readonly number[];
  replacedBy?: VersionId | undefined;
  /** What its callers are told, if it is removed. */
  removed?: string | undefined;
};

/** A row as it acts at one moment, with the defaults filled in. */
export type EffectiveRow = {
  /** `rejecting` once `sunset_at` has come. */
  status: Status;
  killed?: Kill;
  sunset_at?: string;
  migration_url?: string;
  handler?: "own";
  share?: number;
};

/**
 * `now` is in milliseconds since the epoch. Whatever its row says, a pruned version is `deleted`,
 * and a removed tool's is at least `rejecting`.
 */
export function effectiveRow(
  table: RoutingTable,
  tool: RoutedTool,
  version: number,
  now: number,
): EffectiveRow {
  const written = own(own(table, tool.name), String(version)) ?? {};
  const row: EffectiveRow = { status: written.status ?? unwrittenStatus(tool, version) };
  if (written.killed) row.killed = written.killed;
  if (written.sunset_at) row.sunset_at = written.sunset_at;
  if (written.migration_url) row.migration_url = written.migration_url;
  if (written.handler) row.handler = written.handler;
  if (typeof written.share === "number") row.share = written.share;

  const isOver = tool.removed !== undefined || (row.sunset_at && Date.parse(row.sunset_at) <= now);
  if (version < (tool.versions[0] ?? Infinity)) row.status = "deleted";
  else if (row.status !== "deleted" && isOver) row.status = "rejecting";
  return row;
}

function unwrittenStatus(tool: RoutedTool, version: number): Status {
  const endsChain = version === tool.versions.at(-1) && tool.replacedBy === undefined;
  return endsChain ? "active" : "deprecated";
}

/** A version, and the percentage that get it of the new runs which no better offer has taken. */
export type Offer = { version: number; share: number };

/**
 * What new runs are offered, best first. Those that do not get a version get what they would if the
 * tool did not have it. Versions that are not `isReady` are passed over in the same way.
 */
export function offersOf(
  table: RoutingTable,
  tool: RoutedTool,
  now: number,
  isReady: (version: number) => boolean = () => true,
): Offer[] {
  const { name, replacedBy, removed } = tool;
  const offers: Offer[] = [];
  let versions = tool.versions.filter(isReady);
  while (offers.at(-1)?.share !== 100) {
    const version = bestVersion(table, { name, replacedBy, removed, versions }, now);
    if (version === undefined) break;
    offers.push({ version, share: effectiveRow(table, tool, version, now).share ?? 100 });
    versions = versions.filter((each) => each < version);
  }
  return offers;
}

/** What a new run gets if it is in no version's share. */
export function defaultVersion(
  table: RoutingTable,
  tool: RoutedTool,
  now: number,
): number | undefined {
  return offersOf(table, tool, now).find(({ share }) => share === 100)?.version;
}

/** The newest unkilled `active` version, else the newest unkilled `deprecated` one. */
export function bestVersion(
  table: RoutingTable,
  tool: RoutedTool,
  now: number,
): number | undefined {
  const newest = (status: Status): number | undefined =>
    tool.versions.findLast((version) => {
      const row = effectiveRow(table, tool, version, now);
      return row.status === status && row.killed === undefined;
    });
  return newest("active") ?? newest("deprecated");
}

/** Whether calls sent in a version of this status are answered, unless it is killed. */
export function isServed(status: Status): boolean {
  return status === "active" || status === "deprecated" || status === "retired";
}

/** The first `sunset_at` after `now`: until then, every row acts as it does now. */
export function nextSunset(table: RoutingTable, now: number): number {
  return Object.values(table)
    .flatMap((rows) => Object.values(rows))
    .map((row) => (row.sunset_at ? Date.parse(row.sunset_at) : Infinity))
    .reduce((first, moment) => (moment > now ? Math.min(first, moment) : first), Infinity);
}
