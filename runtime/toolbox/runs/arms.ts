// Which arm of each rollout a run is in. See store/arms.ts for what is counted of it.
import type { VersionId } from "../../core/catalog.js";
import { isRecord, own } from "../../core/json.js";
import { isInShare } from "../../routing/share.js";
import type { Arm } from "../../store/records.js";
import type { Route, Routes, ToolRoutes } from "../resolve/routes.js";
import type { Manifest } from "./checkpoint.js";

/** For a new run whose pins `key` has just chosen. A share of 0 chooses nothing. */
export function armsOf(routes: Routes, pinned: readonly Route[], key: string): Arm[] {
  if (!routes.hasShares) return [];
  return [...routes.tools.values()].flatMap((tool) => {
    const got = tool.partial.length > 0 ? pinFor(routes, pinned, tool) : undefined;
    if (got === undefined) return [];
    const arms: Arm[] = [];
    for (const { id, row } of tool.partial) {
      const { share = 0 } = row;
      if (share > 0) arms.push({ offered: id, share, pinned: got.id });
      if (isInShare(id, key, share)) break;
    }
    return arms;
  });
}

/** The run's version of the tool, or else of the one tool that it replaces. */
function pinFor(routes: Routes, pinned: readonly Route[], tool: ToolRoutes): Route | undefined {
  const replaced = pinned.filter(({ owner }) =>
    routes.successorsOf(owner).some(({ successor }) => successor === tool),
  );
  return (
    pinned.find(({ owner }) => owner === tool) ?? (replaced.length === 1 ? replaced[0] : undefined)
  );
}

/** A checkpoint's arms, less those moved or withdrawn. They only feed counts, so damage drops them. */
export function armsIn(checkpoint: unknown, { pins, withdrawn }: Manifest): Arm[] {
  const arms: unknown[] =
    isRecord(checkpoint) && Array.isArray(checkpoint.arms) ? checkpoint.arms : [];
  return arms
    .filter(isArm)
    .filter(
      ({ pinned }) =>
        own(pins, pinned.tool) === pinned.version && !withdrawn?.includes(pinned.tool),
    );
}

function isArm(value: unknown): value is Arm {
  return (
    isRecord(value) && typeof value.share === "number" && isId(value.offered) && isId(value.pinned)
  );
}

function isId(value: unknown): value is VersionId {
  return isRecord(value) && typeof value.tool === "string" && Number.isInteger(value.version);
}
