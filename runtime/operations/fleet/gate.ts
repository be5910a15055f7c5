// Which running processes keep a version from being offered to new runs.
import { compareText, own } from "../../core/json.js";
import { offersOf, type Offer } from "../../routing/resolve.js";
import type { LiveDeploy } from "../../store/census.js";
import { holds } from "../../store/deploys.js";
import { offersInFleet } from "../../toolbox/resolve/offers.js";
import { routed } from "./project.js";
import type { Fleet, Verdict } from "./verdict.js";

/** The processes of one deploy that lacks a version. */
export type Lacking = {
  deploy: string;
  processes: number;
  /** Its newest version of the tool, if it has the tool. */
  newest: number | null;
  /** When it stops counting, unless one of its processes reports again. */
  until: string;
};

export function gateOf(
  { project, table, seen }: Fleet,
  { tool: name, version, isDefault }: Verdict,
  deploys: LiveDeploy[],
): { default: boolean; waiting_for: Lacking[] } {
  const entry = project.tools.find((each) => each.name === name);
  if (entry === undefined || entry.replacedBy) return { default: isDefault, waiting_for: [] };
  const tool = { ...routed(entry), entry };
  const offerIn = (offers: Offer[]): Offer | undefined =>
    offers.find((each) => each.version === version);
  const offer = offerIn(
    offersInFleet(
      table,
      tool,
      seen.now,
      deploys.map(({ deploy }) => deploy),
    ),
  );
  const isHeldBack = offer === undefined && offerIn(offersOf(table, tool, seen.now)) !== undefined;
  const hash = entry.versions.find((each) => each.version === version)?.compiled?.hash;
  const lacking = isHeldBack
    ? deploys.filter(({ deploy }) => !holds(deploy, name, version, hash))
    : [];
  return {
    default: offer?.share === 100,
    waiting_for: lacking
      .map(({ deploy, processes, until }) => ({
        deploy: deploy.id,
        processes,
        newest: own(deploy.newest, name) ?? null,
        until: new Date(until).toISOString(),
      }))
      .toSorted((a, b) => compareText(a.deploy, b.deploy)),
  };
}
