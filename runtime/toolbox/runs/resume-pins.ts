// Whether this deploy serves the very contracts that a run was shown.
import { labelOf } from "../../call/index.js";
import type { Scheme } from "../../core/catalog.js";
import { sameJson } from "../../core/json.js";
import { ToolpinError, type UnservedPin } from "../../core/toolpin-error.js";
import type { Routes } from "../resolve/routes.js";
import type { Manifest } from "./checkpoint.js";
import { isHeld, summary, type Pinned } from "./start-pins.js";
import { readPins, storedTagOf, type StoredPin } from "./stored-pins.js";

/** `gone` is a removed tool whose contract is gone too. It never stops a run, which goes on without it. */
export type Standing =
  | { state: "held"; route: Pinned }
  | { state: "gone" }
  | { state: "expired" | "unavailable"; reason: string };

export function standingOf(routes: Routes, scheme: Scheme, pin: StoredPin): Standing {
  const route = routes.find(pin);
  if (routes.tools.get(pin.tool)?.removed !== undefined) {
    const isSame = isHeld(route) && route.linked.compiled.hash === pin.hash;
    return isSame ? { state: "held", route } : { state: "gone" };
  }
  const label = labelOf(pin);
  const status = route?.row.status;
  const unavailable = (reason: string): Standing => ({ state: "unavailable", reason });
  if (status === "rejecting" || status === "deleted")
    return { state: "expired", reason: `${label} is ${status}.` };
  if (!isHeld(route)) return unavailable(`This deploy has no ${label}.`);
  if (route.linked.compiled.hash !== pin.hash)
    return unavailable(`${label} has changed since the run saw it.`);
  if (!sameJson(storedTagOf(scheme, route), pin.tag))
    return unavailable(`${label} is listed with another tag than the run saw.`);
  return status === "shadow" ? unavailable(`${label} is in shadow.`) : { state: "held", route };
}

/** Nothing is ever substituted, and a withdrawn tool stays withdrawn. Throws with every pin at fault. */
export function pinsToResume(
  routes: Routes,
  manifest: Manifest,
  pins: readonly StoredPin[] = readPins(manifest),
): { pinned: Pinned[]; withdrawn: StoredPin[] } {
  const pinned: Pinned[] = [];
  const faults: UnservedPin[] = [];
  let hasExpired = false;
  for (const pin of pins.filter(({ isWithdrawn }) => !isWithdrawn)) {
    const standing = standingOf(routes, manifest.scheme, pin);
    if (standing.state === "held") pinned.push(standing.route);
    else if (standing.state !== "gone")
      faults.push({ tool: pin.tool, version: pin.version, reason: standing.reason });
    hasExpired ||= standing.state === "expired";
  }
  if (faults.length === 0) return { pinned, withdrawn: pins.filter((pin) => pin.isWithdrawn) };
  const what = hasExpired ? "The run's bundle has expired." : "The run cannot be resumed here.";
  const message = `${what} ${summary(faults.map(({ reason }) => reason))} Go on with toolbox.migrate(checkpoint, { messages }), which moves or withdraws these pins.`;
  const code = hasExpired ? "bundle_expired" : "bundle_unavailable";
  throw new ToolpinError(code, message, { pins: faults });
}
