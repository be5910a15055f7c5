import { effectiveTable, readLiveRouting } from "../../../runtime/operations/fleet/index.js";
import type { RoutingTable } from "../../../runtime/routing/index.js";
import type { Project } from "../../project/model.js";
import { withStore } from "./open.js";

/** The committed table under the overrides of a `--store`, if one is given. See `effectiveRow`. */
export async function readLiveTable(project: Project, address?: string): Promise<RoutingTable> {
  if (address === undefined) return effectiveTable(project.routing, {});
  const { table } = await withStore(address, { create: false }, readLiveRouting);
  return effectiveTable(project.routing, table);
}
