// The versions that one pin could move to.
import type { Catalog, Scheme } from "../../../core/catalog.js";
import { own, sameJson } from "../../../core/json.js";
import { ToolpinError } from "../../../core/toolpin-error.js";
import { isServed } from "../../../routing/resolve.js";
import type { Route, Routes, ToolRoutes } from "../../resolve/routes.js";
import { isHeld, pinsToStart, type Pinned } from "../start-pins.js";
import { hashOf, rewordedFrom, storedTagOf, type StoredPin } from "../stored-pins.js";

export type Offered = ReadonlyMap<ToolRoutes, Pinned>;

/** What `start` would give this agent. One committed pin that cannot start does not hide the others. */
export function offeredTo(
  routes: Routes,
  agents: Catalog["agents"],
  agent: string | undefined,
  key: string | undefined,
): Offered {
  const committed = agent === undefined ? undefined : own(agents, agent);
  const pinned =
    agent === undefined || committed === undefined
      ? pinsToStart(routes, agents, undefined, undefined, key)
      : Object.entries(committed).flatMap(([tool, version]) => {
          try {
            return pinsToStart(routes, agents, agent, { [tool]: version });
          } catch (error) {
            if (error instanceof ToolpinError && error.code === "pin_refused") return [];
            throw error;
          }
        });
  return new Map(pinned.map((route) => [route.owner, route]));
}

/**
 * The version of this deploy that a pin's calls are in, pruned or not: the pin's own, or else the
 * newest that the checkpoint knows to differ in wording alone. A number proves nothing without its hash.
 */
export function originOf(routes: Routes, pin: StoredPin): Route | undefined {
  const known = { ...pin.rewordedFrom, [pin.version]: pin.hash };
  return [...(routes.tools.get(pin.tool)?.routes.values() ?? [])].findLast((route) => {
    const hash = own(known, String(route.version));
    return hash !== undefined && hash === hashOf(route);
  });
}

/** The newest served version, up to `origin`, that differs from the pin in wording alone. */
export function targetBelow(scheme: Scheme, pin: StoredPin, origin: Route): Pinned | undefined {
  const served = [origin, ...rewordedFrom(origin)]
    .filter(isHeld)
    .filter((route) => isServed(route.row.status) && sameJson(storedTagOf(scheme, route), pin.tag));
  return served.find((route) => route.row.killed === undefined) ?? served[0];
}

/** What is offered for `origin`'s tool or, failing that, for the nearest tool that replaces it. */
export function targetAbove(routes: Routes, offered: Offered, origin: Route): Pinned | undefined {
  const line = [{ successor: origin.owner, from: origin.version }];
  for (const { successor, from } of [...line, ...routes.successorsOf(origin.owner)]) {
    const route = offered.get(successor);
    if (route !== undefined && route.version >= from) return route === origin ? undefined : route;
  }
  return undefined;
}

/** Whether the adapters lead from `origin` to `target`. */
export function leadsTo(routes: Routes, origin: Route, target: Route): boolean {
  if (origin.owner === target.owner) return origin.version <= target.version;
  return routes
    .successorsOf(origin.owner)
    .some(({ successor, from }) => successor === target.owner && from <= target.version);
}
