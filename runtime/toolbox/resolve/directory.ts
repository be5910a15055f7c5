// From a name on the wire to the versions that it can mean.
import type { Scheme } from "../../core/catalog.js";
import type { Undo } from "../../providers/index.js";
import { isServed } from "../../routing/resolve.js";
import { suffixName, wireName, wireNames } from "./names.js";
import type { Route, Routes, ToolRoutes } from "./routes.js";

/** What one name means. */
export type Address = {
  readonly tool: ToolRoutes;
  /** What a call means if it states no version. Among several, its arguments decide. */
  readonly implied: readonly Route[];
  /** The versions that a call may state; any, if undefined. */
  readonly allowed: readonly Route[] | undefined;
  /** Whether a `schema_version` argument states a version. */
  readonly readsTag: boolean;
  readonly undo: Undo | undefined;
  /** Whether it can only mean the run's pin. */
  readonly isPinned: boolean;
};

/** The names that one caller can use: a run's, or those of a scheme. */
export type Directory = {
  readonly scheme: Scheme;
  find(name: string): Address | undefined;
  /** What the caller was shown, or would be shown now. */
  offered(): readonly Route[];
  nameOf(route: Route): string;
  /** Only a run's directory has pins. */
  readonly pins: ReadonlyMap<ToolRoutes, Route> | undefined;
};

function namedAddress(tool: ToolRoutes, implied: Route[], allowed: Route[]): Address {
  return { tool, implied, allowed, readsTag: false, undo: undefined, isPinned: false };
}

function bareAddress(tool: ToolRoutes, implied: Route[]): Address {
  return { tool, implied, allowed: undefined, readsTag: true, undo: undefined, isPinned: false };
}

function routesOf(tool: ToolRoutes, versions: readonly number[] = []): Route[] {
  return versions.flatMap((version) => tool.routes.get(version) ?? []);
}

/** Every name of every tool, for calls with no run. Only under `major` does routing bear on them. */
export class OpenDirectory implements Directory {
  readonly pins = undefined;
  #addresses = new Map<string, Address>();
  #builtFor: readonly Route[] | undefined;

  constructor(
    private readonly routes: Routes,
    readonly scheme: Scheme,
  ) {}

  find(name: string): Address | undefined {
    const isStale = this.scheme === "major" && this.#builtFor !== this.routes.defaults;
    if (isStale || this.#builtFor === undefined) this.#build();
    return this.#addresses.get(name);
  }

  offered(): readonly Route[] {
    return this.routes.defaults;
  }

  nameOf({ owner, version }: Route): string {
    return wireName(this.scheme, owner.entry, version);
  }

  #build(): void {
    const addresses = new Map<string, Address>();
    for (const tool of this.routes.tools.values()) {
      addresses.set(tool.name, bareAddress(tool, routesOf(tool, tool.entry.unversioned)));
      for (const route of tool.routes.values()) {
        addresses.set(suffixName(tool.name, route.version), namedAddress(tool, [route], [route]));
      }
      if (this.scheme !== "major") continue;
      for (const [name, versions] of wireNames("major", tool.entry)) {
        addresses.set(name, majorAddress(tool, name, routesOf(tool, versions)));
      }
    }
    this.#addresses = addresses;
    this.#builtFor = this.routes.defaults;
  }
}

function majorAddress(tool: ToolRoutes, name: string, routes: Route[]): Address {
  // The bare name holds several majors when `unversioned` lists several versions.
  const majors = new Set(routes.map(majorOf));
  const implied = [...majors].flatMap(
    (major) => answering(routes.filter((route) => majorOf(route) === major)) ?? [],
  );
  return name === tool.name ? bareAddress(tool, implied) : namedAddress(tool, implied, routes);
}

function majorOf({ owner, version, linked }: Route): number | undefined {
  return (linked ?? owner.entry.tombstones?.find((pruned) => pruned.version === version))?.major;
}

/**
 * The version that answers for a major: the newest that is served, or else the one whose refusal
 * says the most. After a rollback from v3 to v2 callers hold both lists, and only v3 accepts the
 * calls of both.
 */
function answering(routes: Route[]): Route | undefined {
  return (
    routes.findLast((route) => route.serving !== undefined) ??
    routes.findLast(({ row }) => isServed(row.status) && row.killed === "temporary") ??
    routes.findLast(({ row }) => isServed(row.status)) ??
    routes.at(-1)
  );
}

type Pin = { route: Route; name: string; undo: Undo | undefined };

/** The names of one bundle. */
export class PinnedDirectory implements Directory {
  readonly pins = new Map<ToolRoutes, Route>();
  readonly #names = new Map<Route, string>();
  readonly #addresses = new Map<string, Address>();

  constructor(
    readonly scheme: Scheme,
    pins: readonly Pin[],
    private readonly everyName: Directory,
  ) {
    for (const { route, name, undo } of pins) {
      this.pins.set(route.owner, route);
      this.#names.set(route, name);
      this.#addresses.set(name, {
        tool: route.owner,
        implied: [route],
        allowed: [route],
        readsTag: scheme === "tagged",
        undo,
        isPinned: true,
      });
    }
  }

  find(name: string): Address | undefined {
    return this.#addresses.get(name) ?? this.#otherSpelling(name);
  }

  offered(): readonly Route[] {
    return [...this.pins.values()];
  }

  nameOf(route: Route): string {
    return this.#names.get(route) ?? route.owner.name;
  }

  /** A pinned tool under a name that the run was not shown. It is served if it means the pin. */
  #otherSpelling(name: string): Address | undefined {
    const open = this.everyName.find(name);
    const pin = open && this.pins.get(open.tool);
    const shown = pin && this.#addresses.get(this.nameOf(pin));
    if (open === undefined || pin === undefined || shown === undefined) return undefined;
    const meansPin = open.implied.length === 0 || open.implied.includes(pin);
    return {
      tool: open.tool,
      implied: meansPin ? [pin] : open.implied.slice(-1),
      allowed: open.allowed,
      readsTag: open.readsTag || shown.readsTag,
      undo: shown.undo,
      isPinned: false,
    };
  }
}
