// A proxy's handlers are another server, which may speak an older version than the newest, or none.
import { linkVersions, type LinkedVersion } from "../../call/index.js";
import type { ToolEntry } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import type { RoutingTable } from "../../routing/table.js";

/** By tool, the version that its handler speaks. A tool that is absent has no handler. */
export type Reach = ReadonlyMap<string, number>;

/** The option of `openToolbox` that gives a `Reach`. It is not public. */
export const REACH: unique symbol = Symbol.for("toolpin.reach");

function isHandled({ tool, version }: LinkedVersion, reach: Reach): boolean {
  return reach.get(tool) === version;
}

/** Ends each chain at the last version in it that a handler speaks. */
export function cutChains(
  tools: readonly ToolEntry[],
  versions: readonly LinkedVersion[],
  reach: Reach,
): void {
  const whole = linkVersions(tools);
  const leadsToHandler = (from: LinkedVersion | undefined): boolean =>
    from !== undefined && (isHandled(from, reach) || leadsToHandler(from.next?.to));
  for (const version of versions) {
    version.uncut = whole.get(version.tool)?.get(version.version);
    if (isHandled(version, reach) && !leadsToHandler(version.next?.to)) version.next = undefined;
  }
}

/** `table`, with a temporary kill on each version whose calls would reach no handler. */
export function killUnreachable(
  table: RoutingTable,
  versions: readonly LinkedVersion[],
  reach: Reach,
): RoutingTable {
  const rows = new Map(Object.entries(table));
  for (const { tool, version, top } of versions) {
    const row = own(rows.get(tool), String(version));
    const killed = row?.killed ?? (isHandled(top, reach) ? null : "temporary");
    // No version has a handler of its own here.
    rows.set(tool, { ...rows.get(tool), [version]: { ...row, killed, handler: null } });
  }
  return Object.fromEntries(rows);
}
