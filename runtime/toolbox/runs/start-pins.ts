// Which versions a new run gets.
import { labelOf, nearMiss, type LinkedVersion } from "../../call/index.js";
import type { Catalog } from "../../core/catalog.js";
import { compareText, isRecord, own } from "../../core/json.js";
import { listOf, quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Route, Routes } from "../resolve/routes.js";

/** A route whose contract this deploy holds. */
export type Pinned = Route & { linked: LinkedVersion };

export function isHeld(route: Route | undefined): route is Pinned {
  return route?.linked !== undefined;
}

export function byTool(a: Route, b: Route): number {
  return compareText(a.owner.name, b.owner.name);
}

/**
 * In order of name, so that the same pins give the same bundle however they were written. A removed
 * tool is left out.
 */
export function pinsToStart(
  routes: Routes,
  agents: Catalog["agents"],
  agent: string | undefined,
  given: unknown,
  key?: string,
): Pinned[] {
  if (given === undefined && agent === undefined) return routes.defaultsFor(key).filter(isHeld);
  const committed = agent === undefined ? undefined : own(agents, agent);
  const pins = given === undefined ? committed : given;
  if (pins === undefined) throw unknownAgent(agent, Object.keys(agents));
  if (!isRecord(pins)) {
    throw new ToolpinError("pin_refused", "pins must be an object such as { search_docs: 2 }.");
  }
  const reasons: string[] = [];
  const pinned = Object.entries(pins).flatMap(([tool, version]) => {
    if (version === undefined || routes.tools.get(tool)?.removed !== undefined) return [];
    const route = typeof version === "number" ? routes.find({ tool, version }) : undefined;
    const reason = route
      ? whyNotPinned(routes, route, own(committed, tool) === version)
      : whyAbsent(routes, tool, version);
    if (reason !== undefined) reasons.push(reason);
    return isHeld(route) ? [route] : [];
  });
  if (reasons.length === 0) return pinned.toSorted(byTool);
  const source = given === undefined ? `Agent ${quote(agent)} cannot start.` : "Pins refused.";
  throw new ToolpinError("pin_refused", `${source} ${summary(reasons)}`);
}

/** Every object would otherwise be the same key, and so in the same arm. */
export function requireKey(key: unknown): void {
  if (key === undefined || typeof key === "string") return;
  throw new ToolpinError("invalid_options", "key must be a string, such as a user's id.");
}

function unknownAgent(agent: unknown, known: string[]): ToolpinError {
  const remedy =
    known.length === 0
      ? "Declare it in agents.ts, or pass pins."
      : `Use ${listOf(known, quote, "or")}, or pass pins.`;
  return new ToolpinError("unknown_agent", `There is no agent ${quote(agent)}. ${remedy}`);
}

function whyAbsent(routes: Routes, name: string, version: unknown): string {
  const tool = routes.tools.get(name);
  if (tool === undefined) {
    const nearest = nearMiss(name, routes.tools.keys());
    return `There is no tool ${quote(name)}.${nearest ? ` Did you mean ${quote(nearest)}?` : ""}`;
  }
  if (typeof version !== "number") return `The pin of ${name} must be a number.`;
  return `${name} has no version ${version}.${advice(routes.offeredFor(tool))}`;
}

/** A temporary kill refuses calls, not runs: the rest of a run's tools still work, and it may lift. */
function whyNotPinned(routes: Routes, route: Route, isCommitted: boolean): string | undefined {
  const { status, killed } = route.row;
  const isOpen = status === "active" || status === "deprecated";
  if (isCommitted ? isOpen || status === "retired" : isOpen && killed !== "permanent") {
    return undefined;
  }
  const state = isOpen ? "permanently killed" : status === "shadow" ? "in shadow" : status;
  return `${labelOf(route.id)} is ${state}.${advice(routes.offeredFor(route.owner))}`;
}

function advice(offered: Route | undefined): string {
  return offered === undefined ? "" : ` Pin ${labelOf(offered.id)}.`;
}

export function summary(reasons: string[]): string {
  const more = reasons.length > 10 ? [`(${reasons.length - 10} more.)`] : [];
  return [...reasons.slice(0, 10), ...more].join(" ");
}
