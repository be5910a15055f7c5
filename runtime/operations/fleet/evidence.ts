import type { Store } from "../../store/store.js";
import { coverageOf, type Policy } from "./coverage.js";
import { observe } from "./observations.js";
import type { FleetProject } from "./project.js";
import { effectiveTable, type LiveRouting } from "./routing.js";
import type { Fleet } from "./verdict.js";

export type FleetQuery = {
  project: FleetProject;
  store: Store;
  policy: Policy;
  heardSince?: number;
};

/** Reads the evidence. `live` is read first, so that a change made meanwhile fails a write on it. */
export async function readFleet(query: FleetQuery, live: LiveRouting): Promise<Fleet> {
  const { project, store, policy, heardSince } = query;
  const table = effectiveTable(project.routing, live.table);
  const seen = await observe(store);
  const coverage = coverageOf(seen, policy, heardSince);
  return { project, table, history: live.history, seen, coverage, policy };
}
