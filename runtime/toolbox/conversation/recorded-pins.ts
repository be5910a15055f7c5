// Finds the versions that a recording's calls were pinned to.
import type { Catalog } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { quote } from "../../core/text.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import type { Route, Routes, ToolRoutes } from "../resolve/routes.js";
import type { PinMoves } from "./destinations.js";

/** A checkpoint's pins, without those on versions that this deploy lacks. */
export function knownPins(routes: Routes, pins: PinMoves["from"]): Map<ToolRoutes, Route> {
  const known = Object.entries(pins).flatMap(
    ([tool, version]) => routes.find({ tool, version }) ?? [],
  );
  return new Map(known.map((route) => [route.owner, route]));
}

/** The agent's pins, then `pins` over them. Throws `unknown_agent` or `pin_refused`. */
export function pinsOf(
  { agents }: Catalog,
  routes: Routes,
  { agent, pins }: { agent?: string; pins?: Readonly<Record<string, number | undefined>> },
): Map<ToolRoutes, Route> {
  const agentPins = agent === undefined ? {} : own(agents, agent);
  if (agentPins === undefined) {
    const known = Object.keys(agents).join(", ") || "none";
    throw new ToolpinError("unknown_agent", `agents.ts has no ${quote(agent)}. It has: ${known}.`);
  }
  const pinned = new Map<ToolRoutes, Route>();
  for (const [tool, version] of [...Object.entries(agentPins), ...Object.entries(pins ?? {})]) {
    if (version === undefined) continue;
    const route = routes.find({ tool, version });
    if (route === undefined) {
      const versions = routes.tools.get(tool)?.versions.join(", ");
      const remedy = versions
        ? `Its versions are ${versions}.`
        : "Use a tool's own name, unsuffixed.";
      throw new ToolpinError("pin_refused", `There is no ${tool}@${version} to pin. ${remedy}`);
    }
    pinned.set(route.owner, route);
  }
  return pinned;
}
