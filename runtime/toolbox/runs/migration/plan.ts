// Decides what becomes of each pin of a run that is migrated. Nothing here has an effect.
import { labelOf } from "../../../call/index.js";
import type { Format } from "../../../core/catalog.js";
import { ToolpinError, type UnservedPin } from "../../../core/toolpin-error.js";
import { RENDERER, renderTools } from "../../../providers/index.js";
import { wireName } from "../../resolve/names.js";
import type { Route, Routes, ToolRoutes } from "../../resolve/routes.js";
import { shownTool, type Style } from "../bundles.js";
import { CHECKPOINT_FORMAT, type Manifest } from "../checkpoint.js";
import { standingOf } from "../resume-pins.js";
import { byTool, type Pinned } from "../start-pins.js";
import type { StoredPin } from "../stored-pins.js";
import { isToldApart, readsAlike } from "./older-calls.js";
import { leadsTo, originOf, targetAbove, targetBelow, type Offered } from "./targets.js";

/** The pin's stored calls are read in `origin`, and the adapters lead from there to `target`. */
export type Move = { pin: StoredPin; origin: Route; target: Pinned };

export type Plan = {
  pinned: Pinned[];
  style: Style;
  moves: Move[];
  withdrawn: UnservedPin[];
  /** The withdrawn pins that stay in the checkpoint: all but those of removed tools. */
  kept: StoredPin[];
  /** The names under which the removed tools were shown. */
  removedNames: string[];
};

type Request = { toNewest: boolean; hasMessages: boolean; offered: () => Offered };

export function planMigration(
  routes: Routes,
  manifest: Manifest,
  pins: readonly StoredPin[],
  request: Request,
): Plan {
  return new Planner(routes, manifest, request).plan(pins);
}

class Planner {
  readonly #style: Style;
  readonly #listed = new Map<ToolRoutes, Pinned>();
  /** The pins that stay as they were shown. */
  readonly #unmoved: StoredPin[] = [];
  readonly #moves: Move[] = [];
  readonly #withdrawn: UnservedPin[] = [];
  readonly #kept = new Map<string, StoredPin>();
  readonly #removedNames: string[] = [];
  readonly #needVersion = new Set<string>();
  #offered: Offered | undefined;

  constructor(
    private readonly routes: Routes,
    private readonly manifest: Manifest,
    private readonly request: Request,
  ) {
    const { tool_format, scheme, strict } = manifest;
    // The renderer decides how a strict call is spelt, so pending ones need it kept.
    const renderer = strict ? manifest.renderer : Math.min(manifest.renderer, RENDERER);
    this.#style = { renderer, tool_format, scheme, strict };
  }

  plan(pins: readonly StoredPin[]): Plan {
    // A tool's pin is settled before those of the tools that it replaces, which may join it.
    const depth = ({ tool }: StoredPin): number => {
      const owner = this.routes.tools.get(tool);
      return owner === undefined ? 0 : this.routes.successorsOf(owner).length;
    };
    for (const pin of pins.toSorted((a, b) => depth(a) - depth(b))) this.#settle(pin);
    for (const move of this.#moves) this.#addSplits(move);
    const position = new Map(pins.map(({ tool }, index) => [tool, index]));
    const inOrder = (a: { tool: string }, b: { tool: string }): number =>
      (position.get(a.tool) ?? 0) - (position.get(b.tool) ?? 0);
    return {
      pinned: [...this.#listed.values()].toSorted(byTool),
      style: this.#finalStyle(pins),
      moves: this.#moves.toSorted((a, b) => inOrder(a.pin, b.pin)),
      withdrawn: this.#withdrawn.toSorted(inOrder),
      kept: [...this.#kept.values()].toSorted(inOrder),
      removedNames: this.#removedNames,
    };
  }

  #settle(pin: StoredPin): void {
    const { routes, request } = this;
    const { scheme, renderer } = this.#style;
    const standing = standingOf(routes, scheme, pin);
    const isRemoved = routes.tools.get(pin.tool)?.removed !== undefined;
    if (standing.state === "gone" || (isRemoved && (request.toNewest || pin.isWithdrawn))) {
      const { tool, version } = pin;
      this.#removedNames.push(pin.name);
      return void this.#withdrawn.push({ tool, version, reason: `${tool} was removed.` });
    }
    if (renderer > RENDERER) {
      const reason = `Its strict calls are spelt for renderer ${renderer}, which this release of toolpin lacks.`;
      return this.#withdraw(pin, reason);
    }
    if (standing.state === "held") {
      const { route } = standing;
      const target = request.toNewest ? targetAbove(routes, this.#offer(), route) : undefined;
      return target ? this.#moveUp({ pin, origin: route, target }, route) : this.#keep(pin, route);
    }

    const origin = originOf(routes, pin);
    const below = origin && targetBelow(scheme, pin, origin);
    const above = origin && targetAbove(routes, this.#offer(), origin);
    // A version that has ended is left for a newer one, and one that this deploy lacks for an older.
    const goesUp = below === undefined || request.toNewest || standing.state === "expired";
    if (origin && above && goesUp) return this.#moveUp({ pin, origin, target: above });
    if (below) return this.#move({ pin, origin: below, target: below });
    const none = origin
      ? "New runs are offered no later version, and no earlier one that differs in wording alone is served."
      : "The checkpoint names no version of this deploy that differs from it in wording alone.";
    this.#withdraw(pin, `${standing.reason} ${none}`);
  }

  /** `held` is the pin's own version, where that is still served. */
  #moveUp(wanted: Move, held?: Pinned): void {
    const { pin, origin } = wanted;
    const target = this.#listed.get(wanted.target.owner) ?? wanted.target;
    const obstacle = this.#obstacleTo({ pin, origin, target });
    if (obstacle !== undefined) return held ? this.#keep(pin, held) : this.#withdraw(pin, obstacle);
    if (!this.request.hasMessages && !readsAlike(origin, target, this.#style)) {
      if (!isToldApart(pin, target, this.#style)) {
        const reason = `A pending call to ${labelOf(pin)} could be misread in ${labelOf(target.id)}. Give migrate the run's messages.`;
        return this.#withdraw(pin, reason);
      }
      if (target.owner === origin.owner) this.#needVersion.add(pin.tool);
    }
    this.#move({ pin, origin, target });
  }

  #obstacleTo({ origin, target }: Move): string | undefined {
    const { name } = target.owner;
    if (this.#kept.has(name)) return `${name}, which replaces it, is withdrawn.`;
    if (!leadsTo(this.routes, origin, target))
      return `The run pins ${labelOf(target.id)}, from before ${name} replaced it. Migrate with to: "newest".`;
    return this.#whyNotRendered(target);
  }

  #whyNotRendered(route: Pinned): string | undefined {
    const { tool_format, scheme, strict, renderer } = this.#style;
    const shown = shownTool(route, wireName(scheme, route.owner.entry, route.version), scheme);
    try {
      renderTools<Format>(tool_format, [shown], { strict, renderer });
      return undefined;
    } catch (error) {
      if (error instanceof ToolpinError && error.code === "unsupported_schema")
        return error.message;
      throw error;
    }
  }

  /** After a split, the new version does only part of the job, so the run gets the tools that do the rest. */
  #addSplits({ origin, target }: Move): void {
    for (const tool of this.routes.splitsBetween(origin, target)) {
      const entry = tool.default ?? [...tool.routes.values()].at(-1);
      const route =
        this.#offer().get(tool) ?? (entry && targetAbove(this.routes, this.#offer(), entry));
      if (!route || this.#listed.has(route.owner) || this.#kept.has(route.owner.name)) continue;
      if (this.#whyNotRendered(route) === undefined) this.#listed.set(route.owner, route);
    }
  }

  #keep(pin: StoredPin, route: Pinned): void {
    this.#listed.set(route.owner, route);
    this.#unmoved.push(pin);
  }

  #move(move: Move): void {
    this.#listed.set(move.target.owner, move.target);
    this.#moves.push(move);
  }

  #withdraw(pin: StoredPin, reason: string): void {
    this.#kept.set(pin.tool, { ...pin, isWithdrawn: true });
    this.#withdrawn.push({ tool: pin.tool, version: pin.version, reason });
  }

  #offer(): Offered {
    return (this.#offered ??= this.request.offered());
  }

  /** A checkpoint in which nothing changes keeps its format, and so its bundle id. */
  #finalStyle(pins: readonly StoredPin[]): Style {
    const { format, renderer, scheme } = this.manifest;
    const isSame = this.#moves.length + this.#kept.size === 0 && renderer === this.#style.renderer;
    const sameMajor = this.#moves.filter(({ origin, target }) => origin === target);
    const named = [...this.#unmoved, ...sameMajor.map(({ pin }) => pin)];
    const needVersion = pins.filter((pin) => pin.needsVersion).map(({ tool }) => tool);
    return {
      ...this.#style,
      format: isSame ? format : CHECKPOINT_FORMAT,
      ...(scheme === "major" && {
        names: Object.fromEntries(named.map(({ tool, name }) => [tool, name])),
      }),
      // Under `stable` a tag is always required, and under `plain` there is nothing to state.
      version_required: scheme === "stable" ? [] : [...needVersion, ...this.#needVersion],
    };
  }
}
