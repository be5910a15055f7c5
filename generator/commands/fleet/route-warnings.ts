// What `route` warns of: the effects of a changed row that its author may not expect.
import type { VersionId } from "../../../runtime/core/catalog.js";
import { own, sameJson } from "../../../runtime/core/json.js";
import { sum } from "../../../runtime/core/lists.js";
import { plural } from "../../../runtime/core/text.js";
import {
  routed,
  rowIn,
  tableOf,
  type FleetProject,
  type FleetTool,
  type ProcessGroup,
} from "../../../runtime/operations/fleet/index.js";
import {
  defaultVersion,
  effectiveRow,
  isServed,
  offersOf,
  type EffectiveRow,
  type RoutingRow,
  type RoutingTable,
} from "../../../runtime/routing/index.js";

type RowChange = { tool: FleetTool; versions: number[]; row: RoutingRow };

/** What follows from `table`, the committed table with the changed overrides on top. */
export function consequences(
  project: FleetProject,
  table: RoutingTable,
  request: RowChange,
  now: number,
): string[] {
  const { tool, versions, row } = request;
  const warnings: string[] = [];
  if (tool.removed !== undefined)
    return [`${tool.name} is removed, so this row only acts in deploys from before that.`];
  const offers = offersOf(table, routed(tool), now);
  if (!tool.replacedBy && defaultVersion(table, routed(tool), now) === undefined) {
    const outside = offers.some(({ share }) => share > 0) ? " outside its share" : "";
    warnings.push(`${tool.name} has no version left for new runs${outside}.`);
  }
  if (row.killed) warnings.push(...stillReached(project.tools, tool, table, now));
  for (const version of typeof row.share === "number" ? versions : []) {
    if (offers.some((offer) => offer.version === version)) continue;
    warnings.push(`New runs are not offered ${tool.name}@${version}, so its share has no effect.`);
  }
  if (Date.parse(row.sunset_at ?? "") <= now) {
    warnings.push("That date has passed, so calls are refused from now on.");
  }
  for (const [agent, pins] of Object.entries(project.agents)) {
    const pin = own(pins, tool.name);
    if (pin === undefined || !versions.includes(pin)) continue;
    if (admitsCalls(effectiveRow(table, routed(tool), pin, now))) continue;
    warnings.push(`The agent ${agent} is pinned to ${tool.name}@${pin}, which refuses calls.`);
  }
  return warnings;
}

/** Killing all of a tool does not stop the tools that it replaced, whose calls it still serves. */
function stillReached(
  tools: readonly FleetTool[],
  tool: FleetTool,
  table: RoutingTable,
  now: number,
): string[] {
  const rowsOf = (each: FleetTool): (EffectiveRow & { version: number })[] =>
    each.versions.map(({ version }) => ({
      version,
      ...effectiveRow(table, routed(each), version, now),
    }));
  if (rowsOf(tool).some(admitsCalls)) return [];
  const branches = tools.flatMap(({ versions }) =>
    versions.flatMap(({ next }) => next?.branches ?? []),
  );
  return replacedTools(tools, tool.name).flatMap((old) => {
    // A split sends calls into a version whatever its status is. Only a kill stops those.
    const isSplitInto = (version: number): boolean =>
      branches.some((to) => to.tool === old.name && to.version === version);
    const open = rowsOf(old)
      .filter(
        (row) => (admitsCalls(row) && !row.handler) || (!row.killed && isSplitInto(row.version)),
      )
      .map(({ version }) => version);
    if (open.length === 0) return [];
    const names = open.map((version) => `${old.name}@${version}`).join(", ");
    const code = tool.replacedBy ? "adapters" : "handler";
    const range = [...new Set([open[0], open.at(-1)])].join("-");
    return `Calls in ${names} still reach the ${code} of ${tool.name}, which replaced ${old.name}. To stop them, run toolpin route ${old.name}@${range} --kill temporary with the same store.`;
  });
}

/** The tools that `name` replaced, and those that they replaced. */
function replacedTools(tools: readonly FleetTool[], name: string): FleetTool[] {
  const others = tools.filter((tool) => tool.name !== name);
  return others
    .filter(({ replacedBy }) => replacedBy?.tool === name)
    .flatMap((old) => [old, ...replacedTools(others, old.name)]);
}

function admitsCalls({ status, killed }: EffectiveRow): boolean {
  return isServed(status) && killed === undefined;
}

/** A revival that finds no kill in `before` seems to do nothing, yet it overrides the earlier layers. */
export function unseenRevivals(
  before: RoutingTable,
  { tool, versions, row }: RowChange,
  now: number,
): string[] {
  if (row.killed !== null) return [];
  return versions
    .filter((version) => !effectiveRow(before, routed(tool), version, now).killed)
    .map(
      (version) =>
        `The store now lifts any kill of ${tool.name}@${version} in routing.json or a routing option, even one that is added later. To end that, drop its row with toolpin route ${tool.name}@${version} --reset.`,
    );
}

/** Where a running process's own tables make the outcome differ from that under `expected`. */
export function inProcesses(
  processes: ProcessGroup[],
  overrides: RoutingTable,
  expected: RoutingTable,
  { tool, versions, row: { killed } }: RowChange,
  now: number,
): string[] {
  const views = processes.map((group) => ({ ...group, table: tableOf(group, overrides) }));
  const where = (what: string, holds: (view: (typeof views)[number]) => boolean): string[] => {
    const count = sum(views.filter(holds).map((view) => view.count));
    return count === 0 ? [] : [`In ${plural(count, "process", "processes")}, ${what}.`];
  };
  const isLost = (held: FleetTool, table: RoutingTable): boolean =>
    held.name === tool.name &&
    !held.replacedBy &&
    !held.removed &&
    defaultVersion(table, routed(held), now) === undefined;
  const lost = where(`${tool.name} has no version left for new runs`, ({ tools, table }) =>
    tools.some((held) => isLost(held, table)),
  );
  const differing = versions.flatMap((version) =>
    where(
      `another table gives ${tool.name}@${version} a different row. Run toolpin status`,
      (view) => {
        const row = rowIn(view, { tool: tool.name, version }, now);
        return (
          row !== undefined && !sameJson(row, effectiveRow(expected, routed(tool), version, now))
        );
      },
    ),
  );
  const stillServed = (killed ? versions : []).flatMap((version) =>
    routed(tool).versions.flatMap((other) =>
      where(
        `calls in ${tool.name}@${version} that come with no run are now served as ${tool.name}@${other}, which is in the same major. To refuse them, kill that too`,
        (view) => standInFor({ tool: tool.name, version }, view, now) === other,
      ),
    ),
  );
  const lifted = (killed === null ? versions : []).flatMap((version) =>
    ["temporary", "permanent"].flatMap((kill) =>
      where(
        `this lifts a ${kill} kill of ${tool.name}@${version} in the routing option or routing.json`,
        (view) => {
          const id = { tool: tool.name, version };
          const ownRow = rowIn({ ...view, table: view.under }, id, now);
          return ownRow?.killed === kill && !rowIn(view, id, now)?.killed;
        },
      ),
    ),
  );
  return [...(isLost(tool, expected) ? [] : lost), ...lifted, ...differing, ...stillServed];
}

/** Where a call names only its major, the newest served version of that major answers it. */
function standInFor(
  { tool, version }: VersionId,
  view: ProcessGroup & { table: RoutingTable },
  now: number,
): number | undefined {
  if (view.scheme !== "stable" && view.scheme !== "major") return undefined;
  const held = view.tools.find(({ name }) => name === tool)?.versions ?? [];
  const major = held.find((each) => each.version === version)?.major;
  const served = held.filter((each) => {
    const row = rowIn(view, { tool, version: each.version }, now);
    return each.major === major && row && admitsCalls(row);
  });
  const newest = served.at(-1)?.version;
  return newest === version ? undefined : newest;
}
