import { closest } from "fastest-levenshtein";
import {
  isJsonObject,
  own,
  sameJson,
  setOwn,
  type JsonObject,
} from "../../../runtime/core/json.js";
import { HOUR } from "../../../runtime/core/time.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import {
  changeRouting,
  effectiveTable,
  readReports,
  routed,
  type Decision,
  type FleetProject,
  type FleetTool,
  type LiveRouting,
  type ProcessGroup,
} from "../../../runtime/operations/fleet/index.js";
import {
  effectiveRow,
  mergeRouting,
  parseRouting,
  type RoutingRow,
} from "../../../runtime/routing/index.js";
import {
  Claim,
  requireOwnStore,
  type RoutingChange,
  type Store,
} from "../../../runtime/store/index.js";
import { consequences, inProcesses, unseenRevivals } from "./route-warnings.js";

type Target = { tool: FleetTool; versions: number[] };

type RouteRequest = Target & {
  row: RoutingRow;
  /** Drop the store's row first, so that the committed one shows through. */
  reset: boolean;
  by: string;
};

export type RouteOutcome = { changes: RoutingChange[]; unchanged: number[]; warnings: string[] };

function refusal(message: string): ToolpinError {
  return new ToolpinError("invalid_routing", message);
}

/** Reads `tool@2` or `tool@1-3`. */
export function parseTarget(text: string): { name: string; first: number; last: number } {
  const [, name, first, last = first] =
    /^(.+)@v?(\d{1,9})(?:(?:-|\.\.)v?(\d{1,9}))?$/i.exec(text) ?? [];
  if (name === undefined || Number(first) > Number(last)) {
    throw refusal(
      "Name the versions as <tool>@<version> or <tool>@<first>-<last>, such as search_docs@1-2.",
    );
  }
  return { name, first: Number(first), last: Number(last) };
}

export function findTarget(project: FleetProject, text: string): Target {
  const { name, first, last } = parseTarget(text);
  const tool = project.tools.find((each) => each.name === name);
  if (tool === undefined) {
    const names = project.tools.map((each) => each.name);
    const nearest = names.length > 0 ? ` The nearest is ${closest(name, names)}.` : "";
    throw refusal(`This project has no tool ${JSON.stringify(name)}.${nearest}`);
  }
  const held = routed(tool).versions;
  const missing = [first, last].find((version) => !held.includes(version));
  if (missing !== undefined) {
    const pruned = tool.tombstones?.some(({ version }) => version === missing);
    const fault = pruned ? `${name}@${missing} is pruned` : `${name} has no version ${missing}`;
    throw refusal(`${fault}. Its versions are: ${held.join(", ") || "none"}.`);
  }
  return { tool, versions: held.filter((version) => version >= first && version <= last) };
}

/** Checks the fields that a command was given, and folds their other spellings. */
export function parseRow(fields: Record<keyof RoutingRow, unknown>): RoutingRow {
  const { table, faults } = parseRouting({ tool: { 1: fields } });
  if (faults.length === 0) return table.tool?.[1] ?? {};
  throw refusal(faults.map(({ message, remedy }) => `${message} ${remedy}`).join("\n"));
}

export async function route(
  project: FleetProject,
  store: Store,
  request: RouteRequest,
): Promise<RouteOutcome> {
  await requireOwnStore(store, project);
  // A kill cannot wait for damaged evidence to be repaired. It only goes without these warnings.
  const { processes, quietMs } = await readReports(store).catch(() => ({
    processes: [],
    quietMs: 0,
  }));
  // A store that has had reports is left for its processes to claim, in case it is the wrong one.
  if (quietMs === Infinity) await new Claim(store, project).confirm();
  const outcome = await changeRouting(store, (live, now) =>
    decide({ project, processes, now }, live, request),
  );
  if (quietMs <= HOUR) return outcome;
  const warning =
    "No process has reported to this store in the last hour. Check that it is the one your fleet uses.";
  return { ...outcome, warnings: [...outcome.warnings, warning] };
}

function decide(
  { project, processes, now }: { project: FleetProject; processes: ProcessGroup[]; now: number },
  live: LiveRouting,
  request: RouteRequest,
): Decision<RouteOutcome> {
  const { tool, versions, row, reset, by } = request;
  const table = { ...live.table };
  const storedRows = own(table, tool.name);
  const rows = isJsonObject(storedRows) ? { ...storedRows } : {};
  const changed = versions.filter((version) => {
    const stored = rows[version];
    const next = { ...(!reset && isJsonObject(stored) && stored), ...row };
    if (Object.keys(next).length === 0) delete rows[version];
    else rows[version] = next;
    return !sameJson(stored, rows[version]);
  });
  // A store that was just emptied knows nothing of the row, and a process is about to put it back.
  const isUnknown = (version: number): boolean =>
    !live.history.some((change) => change.tool === tool.name && change.schema_version === version);
  const recorded = versions.filter(
    (version) => changed.includes(version) || (reset && isUnknown(version)),
  );
  setOwn<JsonObject[string]>(table, tool.name, rows);

  const before = mergeRouting(parseRouting(project.routing).table, parseRouting(live.table).table);
  // With one bad row, processes would ignore the whole table. A reset may mend them one at a time.
  const after = effectiveTable(project.routing, reset ? parseRouting(table).table : table);
  const at = new Date(now).toISOString();
  const changes = recorded.map((version): RoutingChange => {
    const from: JsonObject = effectiveRow(before, routed(tool), version, now);
    const to: JsonObject = effectiveRow(after, routed(tool), version, now);
    const fields = [
      ...new Set([...Object.keys(from), ...Object.keys(to), ...Object.keys(row)]),
    ].filter((field) => from[field] !== to[field] || Object.hasOwn(row, field));
    const pick = (values: JsonObject): JsonObject =>
      Object.fromEntries(fields.map((field) => [field, values[field] ?? null]));
    return { tool: tool.name, schema_version: version, from: pick(from), to: pick(to), by, at };
  });
  const warnings = [
    ...consequences(project, after, request, now),
    ...unseenRevivals(before, request, now),
    ...inProcesses(processes, parseRouting(table).table, after, request, now),
  ];
  if (parseRouting(table).faults.length > 0) {
    warnings.push(
      "The store still has a bad row, so processes ignore its table. Run toolpin status.",
    );
  }
  const unchanged = versions.filter((version) => !recorded.includes(version));
  const written = changes.map((change) => ({ ...change, ...(reset && { reset }) }));
  return { table, changes: written, outcome: { changes, unchanged, warnings } };
}
