import {
  policyOf,
  readFleet,
  readingsOf,
  readLiveRouting,
  statusOf,
  type EvidenceOptions,
  type FleetProject,
  type FleetStatus,
  type Reading,
} from "../../../runtime/operations/fleet/index.js";
import { bucketOf, type Span, type Store } from "../../../runtime/store/index.js";

export type Inspection = {
  status: FleetStatus;
  /** The counts behind it, and when they were being taken. */
  readings: Reading[];
  spans: Span[];
};

export async function inspect(
  project: FleetProject,
  store: Store,
  options: EvidenceOptions,
): Promise<Inspection> {
  const policy = policyOf(options);
  const fleet = await readFleet({ project, store, policy }, await readLiveRouting(store));
  const readings = readingsOf(await store.readCounts(bucketOf(fleet.seen.now - policy.windowMs)));
  return { status: statusOf(fleet, readings), readings, spans: fleet.seen.spans };
}
