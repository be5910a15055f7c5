// A new run may be resumed by any process, so it is offered only what all of them hold.
import { offersOf, type Offer, type RoutedTool } from "../../routing/resolve.js";
import type { RoutingTable } from "../../routing/table.js";
import { holds, knowsTool } from "../../store/deploys.js";
import type { DeployRecord } from "../../store/records.js";

type Hashed = { versions: { version: number; compiled?: { hash: string } }[] };

export function offersInFleet(
  table: RoutingTable,
  tool: RoutedTool & { entry: Hashed },
  now: number,
  peers: readonly DeployRecord[],
): Offer[] {
  if (peers.length === 0) return offersOf(table, tool, now);
  const { name, entry, replacedBy } = tool;
  const everywhere = new Set(
    entry.versions
      .filter(({ version, compiled }) =>
        peers.every((deploy) => holds(deploy, name, version, compiled?.hash)),
      )
      .map(({ version }) => version),
  );
  const offers = offersOf(table, tool, now, (version) => everywhere.has(version));
  const isNew = replacedBy === undefined && peers.some((deploy) => !knowsTool(deploy, name));
  // A tool that every process has must not vanish because they have no open version in common.
  return isNew || offers.length > 0 ? offers : offersOf(table, tool, now);
}
