// The names that each kind of caller can use.
import type { Scheme, VersionId } from "../../core/catalog.js";
import type { Undo } from "../../providers/index.js";
import {
  everyAddress,
  listedAddresses,
  pinnedAddress,
  stableAddresses,
  type Address,
  type Named,
} from "./addresses.js";
import { wireName } from "./names.js";
import { withoutRemoved, type Route, type Routes, type ToolRoutes } from "./routes.js";

export type { Address };

/** The names that one caller can use: a run's, or those of a scheme. */
export type Directory = {
  readonly scheme: Scheme;
  find(name: string): Address | undefined;
  /** Whether the name is one of the toolbox's under this scheme, even if this caller may not use it. */
  owns(name: string): boolean;
  /** What the caller was shown, or would be shown now. */
  offered(): readonly Route[];
  nameOf(route: Route): string;
  /** Only a run's directory has pins. */
  readonly pins: ReadonlyMap<ToolRoutes, Route> | undefined;
  /** The pin that the name means, if a migration has withdrawn it from this run. */
  withdrawn?(name: string): VersionId | undefined;
};

/** Every name of every tool under one scheme, for calls with no run. */
export class OpenDirectory implements Directory {
  readonly pins = undefined;
  #addresses = new Map<string, Address>();
  #builtFor: readonly Route[] | undefined;

  /** With `listedOnly`, a spelling that no list of this scheme has shown is an unknown tool. */
  constructor(
    readonly routes: Routes,
    readonly scheme: Scheme,
    private readonly listedOnly = false,
  ) {}

  find(name: string): Address | undefined {
    if (this.#builtFor !== this.routes.defaults) this.#build();
    return this.#addresses.get(name);
  }

  owns(name: string): boolean {
    return this.find(name) !== undefined;
  }

  offered(): readonly Route[] {
    return this.routes.defaults;
  }

  nameOf({ owner, version }: Route): string {
    return wireName(this.scheme, owner.entry, version);
  }

  #build(): void {
    const { routes, scheme, listedOnly } = this;
    const addressesOf = (tool: ToolRoutes): Named[] => {
      if (scheme === "stable") return stableAddresses(tool, routes.formerScheme);
      return listedOnly ? listedAddresses(tool, scheme) : everyAddress(tool, scheme);
    };
    // A tool may be called `search_v2`, which then is not a spelling of `search`.
    const isFree = ([name, { tool }]: Named): boolean => (routes.tools.get(name) ?? tool) === tool;
    this.#addresses = new Map([...routes.tools.values()].flatMap(addressesOf).filter(isFree));
    this.#builtFor = routes.defaults;
  }
}

type Pin = { route: Route; name: string; undo: Undo | undefined; needsVersion: boolean };
type WithdrawnPin = VersionId & { name: string };

/** The names of one bundle. */
export class PinnedDirectory implements Directory {
  readonly pins = new Map<ToolRoutes, Route>();
  readonly #names = new Map<Route, string>();
  readonly #addresses = new Map<string, Address>();
  /** The pins whose calls must state their version, by name or by tag. */
  readonly #needsVersion = new Set<Route>();

  constructor(
    readonly scheme: Scheme,
    pins: readonly Pin[],
    private readonly everyName: Directory,
    private readonly withdrawnPins: readonly WithdrawnPin[],
  ) {
    for (const { route, name, undo, needsVersion } of pins) {
      this.pins.set(route.owner, route);
      this.#names.set(route, name);
      this.#addresses.set(name, pinnedAddress(scheme, route, undo, needsVersion));
      if (needsVersion) this.#needsVersion.add(route);
    }
  }

  find(name: string): Address | undefined {
    const shown = this.#addresses.get(name);
    return this.scheme === "stable" ? shown : (shown ?? this.#otherSpelling(name));
  }

  owns(name: string): boolean {
    return this.everyName.owns(name) || this.withdrawn(name) !== undefined;
  }

  withdrawn(name: string): VersionId | undefined {
    const tool = this.everyName.find(name)?.tool.name;
    return this.withdrawnPins.find((pin) => pin.name === name || pin.tool === tool);
  }

  offered(): readonly Route[] {
    return withoutRemoved([...this.pins.values()]);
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
    if (this.#needsVersion.has(pin) && open.allowed === undefined) return undefined;
    const meansPin = open.implied.length === 0 || open.implied.includes(pin);
    return {
      ...open,
      implied: meansPin ? [pin] : open.implied.slice(-1),
      readsTag: open.readsTag || shown.readsTag,
      undo: shown.undo,
    };
  }
}
