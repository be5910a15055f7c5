// The pins that a child run, or the receiver of a handoff, takes from its parent.
import type { Catalog } from "../../core/catalog.js";
import { isRecord, own } from "../../core/json.js";
import type { Agents } from "../resolve/agent.js";
import type { Routes } from "../resolve/routes.js";
import type { StartOptions } from "../types.js";
import type { Style } from "./bundles.js";
import { readCheckpoint, type Manifest } from "./checkpoint.js";
import { pinsToResume } from "./resume-pins.js";
import { byTool, pinsToStart, type Pinned } from "./start-pins.js";
import { readPins, type StoredPin } from "./stored-pins.js";

export type Parent = { manifest: Manifest; agent?: string | undefined };
type Parts = { catalog: Catalog; routes: Routes; agents: Agents };

/** `parent` is a run or its checkpoint. */
export function readParent(parent: unknown): Promise<Parent> {
  const checkpoint = isRecord(parent) ? parent.checkpoint : undefined;
  return readCheckpoint(typeof checkpoint === "function" ? checkpoint() : parent);
}

/** `options`, with the parent's in place of those that are not given. */
export function optionsUnder({ manifest, agent }: Parent, options: StartOptions): StartOptions {
  const { tool_format, scheme, strict } = manifest;
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return { format: tool_format, scheme, strict, agent, ...Object.fromEntries(given) };
}

/**
 * The parent's pins that both agents may use or, with `options.pins`, those of them that it repeats.
 * Throws as `resume` does for an inherited pin, and as `start` does for any other.
 */
export function pinsToInherit(
  parts: Parts,
  parent: Parent,
  options: StartOptions,
  style: Style,
): { pinned: Pinned[]; withdrawn: StoredPin[]; style: Style } {
  const { catalog, routes, agents } = parts;
  const { agent, pins } = options;
  const { manifest } = parent;
  const limits = [parent.agent, agent].flatMap((name) => agents.declared(name) ?? []);
  const inherited = readPins(manifest).filter(({ tool, version }) => {
    const owner = routes.tools.get(tool);
    const isAllowed = owner === undefined || limits.every((each) => each.has(owner));
    return isAllowed && (pins === undefined || (isRecord(pins) && own(pins, tool) === version));
  });
  const { pinned, withdrawn } = pinsToResume(routes, manifest, inherited);
  const isOwn = ([name]: [string, unknown]): boolean =>
    !inherited.some(({ tool }) => tool === name);
  const given = isRecord(pins) ? Object.fromEntries(Object.entries(pins).filter(isOwn)) : pins;
  const rest =
    pins === undefined && agent !== parent.agent ? otherPinsOf(parts, agent, inherited) : given;
  const others = rest === undefined ? [] : pinsToStart(routes, catalog.agents, agent, rest);
  const all = [...pinned, ...others].toSorted(byTool);
  if (style.scheme !== manifest.scheme) return { pinned: all, withdrawn: [], style };

  // A handoff may bring the parent's pending calls, so they must be read as the parent read them.
  const isSameMode = style.tool_format === manifest.tool_format && style.strict === manifest.strict;
  const asParent = {
    ...(isSameMode && { renderer: manifest.renderer }),
    ...(manifest.names && {
      names: Object.fromEntries(inherited.map(({ tool, name }) => [tool, name])),
    }),
    version_required: inherited.filter((pin) => pin.needsVersion).map(({ tool }) => tool),
  };
  return { pinned: all, withdrawn, style: { ...style, ...asParent } };
}

/** What agents.ts gives the agent besides the inherited tools and their replacements. */
function otherPinsOf(
  { catalog, routes }: Parts,
  agent: string | undefined,
  inherited: readonly StoredPin[],
): Record<string, number> {
  const covered = new Set(
    inherited.flatMap(({ tool }) => {
      const owner = routes.tools.get(tool);
      const successors = owner === undefined ? [] : routes.successorsOf(owner);
      return [tool, ...successors.map(({ successor }) => successor.name)];
    }),
  );
  const committed = Object.entries((agent === undefined ? {} : own(catalog.agents, agent)) ?? {});
  return Object.fromEntries(committed.filter(([tool]) => !covered.has(tool)));
}
