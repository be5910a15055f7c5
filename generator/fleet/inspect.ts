import { policyOf, type EvidenceOptions } from "../../runtime/fleet/coverage.js";
import type { FleetProject } from "../../runtime/fleet/project.js";
import { readLiveRouting } from "../../runtime/fleet/routing.js";
import { readingsOf, type Reading } from "../../runtime/fleet/signals.js";
import { statusOf, type FleetStatus } from "../../runtime/fleet/status.js";
import { surveyFleet } from "../../runtime/fleet/survey.js";
import type { Span, Store } from "../../runtime/store/store.js";
import { bucketOf } from "../../runtime/store/time.js";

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
  const fleet = await surveyFleet({ project, store, policy }, await readLiveRouting(store));
  const readings = readingsOf(await store.readCounts(bucketOf(fleet.seen.now - policy.windowMs)));
  return { status: statusOf(fleet, readings), readings, spans: fleet.seen.spans };
}
