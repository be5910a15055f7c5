// Which version of which tool each arm lists.
import { labelOf, linksBetween, type LinkedVersion } from "../../../runtime/call/index.js";
import { own } from "../../../runtime/core/json.js";
import { nearMiss } from "../../../runtime/core/near-miss.js";
import { quote } from "../../../runtime/core/text.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import { offersOf, parseRouting } from "../../../runtime/routing/index.js";
import type { Project } from "../../project/model.js";
import { findRecord, findTool, findVersion, stepsOf } from "../../project/steps.js";
import { waysUp, type Versions } from "./versions.js";

export const ARMS = ["baseline", "candidate"] as const;
export type ArmName = (typeof ARMS)[number];
export type ByArm<T> = Record<ArmName, T>;

/** `null` takes a tool off the list. */
export type PinChanges = Readonly<Record<string, number | null>>;
export type ListOptions = { agent?: string } & Partial<ByArm<PinChanges>>;
/** By the tool's own name. */
export type List = Map<string, LinkedVersion>;

export function byArm<T>(valueOf: (arm: ArmName) => T): ByArm<T> {
  return { baseline: valueOf("baseline"), candidate: valueOf("candidate") };
}

/** The published list and the list with the drafts, each with its own pins laid over it. */
export function chooseLists(
  project: Project,
  versions: Versions,
  options: ListOptions,
): ByArm<List> {
  const isPublished = (id: LinkedVersion): boolean =>
    findVersion(project, id)?.published !== undefined;
  const { agent } = options;
  const start = agent === undefined ? offered(project, versions) : pinnedBy(agent, versions);

  const baseline: List = new Map();
  const candidate: List = new Map();
  for (const version of start) {
    const published = isPublished(version)
      ? version
      : versions.of(version.tool).findLast(isPublished);
    if (published !== undefined) baseline.set(version.tool, published);
    candidate.set(version.tool, version);
  }
  if (agent === undefined) {
    for (const tool of project.tools) {
      const newest = versions.of(tool.name).at(-1);
      if (newest !== undefined && !isPublished(newest) && tool.removed === undefined)
        candidate.set(tool.name, newest);
    }
  }
  // A map's iterator also visits the tools that a replacement or a split adds on the way.
  for (const { tool } of candidate.values()) {
    const newest = versions.of(tool).at(-1);
    if (newest !== undefined && !isPublished(newest)) moveUp(candidate, newest);
    const successor = newest?.next?.to;
    if (successor !== undefined && !isReplacementPublished(project, tool))
      moveUp(candidate, candidate.get(successor.tool) ?? successor, successor);
  }
  for (const { name, removed } of project.tools) if (removed !== undefined) candidate.delete(name);
  const lists = { baseline, candidate };
  return byArm((arm) => withPins(lists[arm], options[arm] ?? {}, versions));
}

/** What a new run would get if no draft existed, by the committed routing. It is in no share. */
function offered(project: Project, versions: Versions): LinkedVersion[] {
  const { tools, routing } = versions.catalog;
  const { table } = parseRouting(routing);
  const defaults = tools.flatMap(({ name, replacedBy, removed }) => {
    const published = versions.of(name).filter((id) => findVersion(project, id)?.published);
    const tool = { name, replacedBy, removed, versions: published.map(({ version }) => version) };
    const offer = offersOf(table, tool, Date.now()).find(({ share }) => share === 100);
    return published.find(({ version }) => version === offer?.version) ?? [];
  });
  return defaults.filter(
    (version) =>
      !isReplacementPublished(project, version.tool) ||
      !defaults.some((other) => isReplacedBy(version, other)),
  );
}

function pinnedBy(agent: string, versions: Versions): LinkedVersion[] {
  const { agents } = versions.catalog;
  const pins = own(agents, agent);
  if (pins === undefined) {
    const known = Object.keys(agents).join(", ") || "none";
    throw new ToolpinError("unknown_agent", `agents.ts has no ${quote(agent)}. It has: ${known}.`);
  }
  return Object.entries(pins)
    .flatMap(([tool, version]) => versions.find(tool, version) ?? [])
    .filter(({ entry }) => entry.removed === undefined);
}

function isReplacementPublished(project: Project, name: string): boolean {
  const tool = findTool(project, name);
  const step = tool && stepsOf(project, tool).find(({ to }) => to.tool !== name);
  return step !== undefined && findRecord(step) !== undefined;
}

function isReplacedBy(older: LinkedVersion, newer: LinkedVersion): boolean {
  return older.tool !== newer.tool && linksBetween(older).some(({ to }) => to === newer);
}

/** Lists the newer of the two in place of what it replaces, with the tools that were split off on the way. */
function moveUp(list: List, one: LinkedVersion, other = one): void {
  const version = other.version > one.version ? other : one;
  for (const older of Array.from(list.values())) {
    if (older.tool !== version.tool && !isReplacedBy(older, version)) continue;
    if (older.tool !== version.tool) list.delete(older.tool);
    for (const { branches = [] } of waysUp(older, version)[0] ?? [])
      for (const { to } of branches) if (!list.has(to.tool)) list.set(to.tool, to);
  }
  list.set(version.tool, version);
}

function withPins(list: List, pins: PinChanges, versions: Versions): List {
  const given = Object.entries(pins).flatMap(([tool, number]) => {
    const known = versions.of(tool);
    if (known.length === 0) throw unknownTool(tool, versions);
    return number === null ? [] : [requireVersion(tool, number, known)];
  });
  for (const version of given) {
    moveUp(list, version);
    // A tool that began as this one's new name would list the same tool twice.
    for (const { from, to } of linksBetween(version))
      if (from.tool !== to.tool && versions.of(to.tool)[0] === to) list.delete(to.tool);
  }
  // A version that was asked for by name wins over one that another pin implies.
  for (const version of given) list.set(version.tool, version);
  for (const [tool, number] of Object.entries(pins)) if (number === null) list.delete(tool);
  return list;
}

function requireVersion(tool: string, number: number, known: LinkedVersion[]): LinkedVersion {
  const found = known.find(({ version }) => version === number);
  if (found !== undefined && found.entry.removed === undefined) return found;
  const message = found
    ? `${labelOf(found)} is removed, so no list shows it.`
    : `There is no ${tool}@${number} to pin. Its versions are ${known.map(({ version }) => version).join(", ")}.`;
  throw new ToolpinError("pin_refused", message);
}

function unknownTool(tool: string, { catalog }: Versions): ToolpinError {
  const nearest = nearMiss(
    tool,
    catalog.tools.map(({ name }) => name),
  );
  const remedy = nearest ? `Did you mean ${quote(nearest)}?` : "Use a tool's own name, unsuffixed.";
  return new ToolpinError("pin_refused", `There is no tool ${quote(tool)} to pin. ${remedy}`);
}
