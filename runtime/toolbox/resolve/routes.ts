// Routing, resolved when the table changes, so that a call only reads fields.
import {
  labelOf,
  linksBetween,
  linkVersions,
  type CallWarning,
  type LinkedVersion,
} from "../../call/index.js";
import type {
  Catalog,
  FormerScheme,
  TagKey,
  ToolEntry,
  UntaggedCalls,
  VersionId,
} from "../../core/catalog.js";
import { own } from "../../core/json.js";
import {
  bestVersion,
  effectiveRow,
  isServed,
  type EffectiveRow,
  type RoutedTool,
} from "../../routing/resolve.js";
import { isInShare } from "../../routing/share.js";
import type { RoutingTable } from "../../routing/table.js";
import type { Counter } from "../../store/counter.js";
import type { DeployRecord } from "../../store/records.js";
import { handlerOf, memberOf, type AnyHandler } from "../handlers.js";
import { everyVersion } from "./names.js";
import { offersInFleet } from "./offers.js";
import { cutChains, killUnreachable, REACH, type Reach } from "./reach.js";

type HandlerOptions = {
  handlers: unknown;
  versionHandlers?: unknown;
  shadowHandlers?: unknown;
  [REACH]?: Reach;
};

/** One version of a tool, pruned or not, and what happens to calls sent in it now. */
export class Route {
  readonly id: Readonly<VersionId>;
  row: EffectiveRow = { status: "deleted" };
  /** `linked`, while calls sent in it are admitted. */
  serving: LinkedVersion | undefined = undefined;
  /** The version that `handler` speaks. */
  target: LinkedVersion | undefined = undefined;
  /** Missing only where a row asks for an own handler that this deploy lacks. */
  handler: AnyHandler | undefined = undefined;
  shadowHandler: AnyHandler | undefined = undefined;
  flag: Readonly<CallWarning> | undefined = undefined;
  /** The same for a caller under `stable`, which knows of majors and not of versions. */
  stableFlag: Readonly<CallWarning> | undefined = undefined;
  /** Whether this process has ever had it out of shadow, so that a caller may hold its schema. */
  wasReleased = false;
  /** Whether an agent pins it, or this process has ever had it as the default. */
  wasListed = false;
  /** Of calls with no agent, and by agent. */
  counter: Counter | undefined = undefined;
  agentCounters: Map<string, Counter> | undefined = undefined;

  constructor(
    readonly owner: ToolRoutes,
    readonly version: number,
    readonly major: number,
    readonly linked: LinkedVersion | undefined,
  ) {
    this.id = Object.freeze({ tool: owner.name, version });
  }
}

export class ToolRoutes implements RoutedTool {
  readonly name: string;
  readonly versions: number[];
  readonly replacedBy: VersionId | undefined;
  readonly removed: string | undefined;
  /** Oldest first, pruned versions included. */
  readonly routes = new Map<number, Route>();
  /** What callers with no run are listed, and what a new run gets unless it is in a share. */
  default: Route | undefined = undefined;
  /** The versions that only a share of new runs get, best first. */
  partial: Route[] = [];
  /** The arguments that state a version under `stable`, once a call has needed to know. */
  tagKeys: TagKey[] | undefined = undefined;

  constructor(
    readonly entry: ToolEntry,
    linked: ReadonlyMap<number, LinkedVersion> | undefined,
  ) {
    this.name = entry.name;
    this.versions = entry.versions.map(({ version }) => version);
    this.replacedBy = entry.replacedBy ?? endOfPrunedChain(entry);
    this.removed = entry.removed;
    for (const { version, major } of everyVersion(entry)) {
      this.routes.set(version, new Route(this, version, major, linked?.get(version)));
    }
  }

  /** What the new run with this key gets. */
  defaultFor(key: string | undefined): Route | undefined {
    if (key === undefined) return this.default;
    return this.partial.find(({ id, row }) => isInShare(id, key, row.share ?? 100)) ?? this.default;
  }

  /** What the step that began `major` says of calls with no tag. */
  untaggedCalls(major: number): UntaggedCalls | undefined {
    return this.entry.versions.find(({ version }) => version === major)?.untagged;
  }

  /** The versions whose calls are admitted. */
  get supported(): number[] {
    return this.versions.filter((version) => this.routes.get(version)?.serving !== undefined);
  }
}

export function withoutRemoved(routes: readonly Route[]): Route[] {
  return routes.filter(({ owner }) => owner.removed === undefined);
}

/** A tool with no version left knows what replaced it only from its last tombstone. */
function endOfPrunedChain({ name, versions, tombstones = [] }: ToolEntry): VersionId | undefined {
  if (versions.length > 0) return undefined;
  return tombstones.findLast(({ replacedBy }) => replacedBy?.tool !== name)?.replacedBy;
}

export class Routes {
  /** In the catalog's order. */
  readonly tools = new Map<string, ToolRoutes>();
  /** Each tool's default, if it is offered. A new array whenever routing changes. */
  defaults: Route[] = [];
  hasShares = false;
  /** The other deploys that have live processes. It takes effect at the next `apply`. */
  peers: readonly DeployRecord[] = [];
  readonly formerScheme: FormerScheme | undefined;
  readonly #versions: LinkedVersion[];

  constructor(
    catalog: Catalog,
    private readonly options: HandlerOptions,
  ) {
    const linked = linkVersions(catalog.tools);
    this.#versions = [...linked.values()].flatMap((versions) => [...versions.values()]);
    if (options[REACH]) cutChains(catalog.tools, this.#versions, options[REACH]);
    for (const entry of catalog.tools) {
      this.tools.set(entry.name, new ToolRoutes(entry, linked.get(entry.name)));
    }
    this.formerScheme = catalog.formerScheme;
    for (const [tool, version] of Object.values(catalog.agents).flatMap(Object.entries<number>)) {
      const route = this.find({ tool, version });
      if (route !== undefined) route.wasListed = true;
    }
  }

  find({ tool, version }: VersionId): Route | undefined {
    return this.tools.get(tool)?.routes.get(version);
  }

  apply(written: RoutingTable, now: number): void {
    const reach = this.options[REACH];
    const table = reach ? killUnreachable(written, this.#versions, reach) : written;
    const tools = [...this.tools.values()];
    for (const tool of tools) {
      for (const route of tool.routes.values()) {
        route.row = effectiveRow(table, tool, route.version, now);
      }
      const offers = offersInFleet(table, tool, now, this.peers);
      tool.default = tool.routes.get(offers.find(({ share }) => share === 100)?.version ?? 0);
      tool.partial = offers.flatMap(({ version, share }) =>
        share < 100 ? (tool.routes.get(version) ?? []) : [],
      );
    }
    for (const tool of tools) this.#keepActive(tool, table, now);
    for (const tool of tools) for (const route of tool.routes.values()) this.#connect(route);
    this.hasShares = tools.some(({ partial }) => partial.length > 0);
    this.defaults = this.#offeredTo(undefined);
  }

  /** What a run with no pins gets. With no key, it is in no share. */
  defaultsFor(key: string | undefined): Route[] {
    return key !== undefined && this.hasShares ? this.#offeredTo(key) : this.defaults;
  }

  /** Text that changes whenever some new run would get other versions. */
  describeOffers(): string {
    const offers = [...this.tools.values()].map((tool) => [...tool.partial, tool.default]);
    return JSON.stringify(offers.map((routes) => routes.map((route) => route?.version)));
  }

  /**
   * What new callers of `tool` should use: the default version of the last tool in its line of
   * replacements that has one. So a replaced tool is offered only while its successor cannot be.
   */
  offeredFor(tool: ToolRoutes, key?: string): Route | undefined {
    let offered = tool.defaultFor(key);
    for (const { successor, from } of this.successorsOf(tool)) {
      const route = successor.defaultFor(key);
      if (route !== undefined && route.version >= from) offered = route;
    }
    return offered;
  }

  /** The tools that replace `tool`, nearest first, each with the version at which it is joined. */
  successorsOf(tool: ToolRoutes): { successor: ToolRoutes; from: number }[] {
    const line: { successor: ToolRoutes; from: number }[] = [];
    let next = tool.replacedBy;
    while (next !== undefined) {
      const successor = this.tools.get(next.tool);
      // Tombstones can name each other, which gen's check for cycles does not see.
      if (successor === undefined || line.some((met) => met.successor === successor)) break;
      line.push({ successor, from: next.version });
      next = successor.replacedBy;
    }
    return line;
  }

  /** The other tools that splits between `from` and `to` send calls to, or did until they were pruned. */
  splitsBetween(from: Route | undefined, to: Route | undefined): ToolRoutes[] {
    const passed = new Set<Route>();
    for (let at = from; at !== undefined && at !== to && !passed.has(at);) {
      passed.add(at);
      const { routes, replacedBy } = at.owner;
      at =
        routes.get(at.version + 1) ??
        (replacedBy && this.tools.get(replacedBy.tool)?.routes.get(replacedBy.version));
    }
    const names = [...passed].flatMap(
      ({ linked, owner, version }) =>
        linked?.next?.branches?.map((branch) => branch.to.tool) ??
        owner.entry.tombstones?.find((pruned) => pruned.version === version)?.splitsInto ??
        [],
    );
    return names.flatMap((name) => this.tools.get(name) ?? []);
  }

  #offeredTo(key: string | undefined): Route[] {
    return [...this.tools.values()].flatMap((tool) => {
      const offered = this.offeredFor(tool, key);
      return offered?.owner === tool ? [offered] : [];
    });
  }

  /** A version that is offered in place of one still being rolled out is not deprecated by that one. */
  #keepActive(tool: ToolRoutes, table: RoutingTable, now: number): void {
    if (this.offeredFor(tool)?.owner !== tool) return;
    const line = [tool, ...this.successorsOf(tool).map(({ successor }) => successor)];
    if (line.every((each) => each.default?.version === bestVersion(table, each, now))) return;
    for (const route of [...tool.partial, tool.default]) {
      if (route === undefined || own(own(table, tool.name), String(route.version))?.status)
        continue;
      if (route.row.sunset_at === undefined) route.row.status = "active";
    }
  }

  #connect(route: Route): void {
    const { linked, row } = route;
    if (linked === undefined) return;
    const { handlers, versionHandlers, shadowHandlers } = this.options;
    const { top } = linked;
    const isOwn = row.handler === "own";
    route.serving = isServed(row.status) && row.killed === undefined ? linked : undefined;
    route.target = isOwn ? linked : top;
    route.handler = isOwn
      ? handlerOf(memberOf(versionHandlers, linked.tool), String(linked.version))
      : handlerOf(handlers, top.tool);
    const shadowHandler = handlerOf(shadowHandlers, top.tool);
    route.shadowHandler = shadowHandler && this.#leadsToShadow(linked) ? shadowHandler : undefined;
    route.flag = row.status === "active" ? undefined : deprecation(labelOf(route.id), row);
    route.stableFlag = route.flag && this.#stableDeprecation(route);
    route.wasReleased ||= row.status !== "shadow";
    route.wasListed ||= route.owner.default === route || route.owner.partial.includes(route);
  }

  /** While its major is the active one and no date is set, a caller has nothing to change. */
  #stableDeprecation({ owner, major, row }: Route): Readonly<CallWarning> | undefined {
    const current = owner.default;
    if (current?.major !== major) return deprecation(`This form of ${owner.name}`, row);
    if (current.row.status !== "active") return deprecation(owner.name, row);
    return row.sunset_at === undefined ? undefined : deprecation(`This form of ${owner.name}`, row);
  }

  #leadsToShadow(linked: LinkedVersion): boolean {
    return linksBetween(linked).some(({ to }) => {
      const row = this.find(to)?.row;
      return row?.status === "shadow" && row.killed === undefined;
    });
  }
}

// It names no successor, since that depends on the caller. deprecations.ts adds one.
function deprecation(subject: string, row: EffectiveRow): Readonly<CallWarning> {
  const until = row.sunset_at === undefined ? "" : ` It stops at ${row.sunset_at}.`;
  const see = row.migration_url === undefined ? "" : ` See ${row.migration_url}`;
  const message = `${subject} is deprecated, but still works.${until}${see}`;
  return Object.freeze({ code: "deprecated", message });
}
