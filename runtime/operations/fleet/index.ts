// What the generator uses of this folder.
export { type Comparison, type RateComparison } from "./comparison.js";
export { type Blocker, type EvidenceOptions } from "./coverage.js";
export { readReports } from "./observations.js";
export { tableOf, type ProcessGroup } from "./processes.js";
export { routed, type FleetProject, type FleetTool } from "./project.js";
export {
  changeRouting,
  effectiveTable,
  readLiveRouting,
  type Decision,
  type LiveRouting,
} from "./routing.js";
export { type Reading } from "./status.js";
export { inspect, type Inspection, type FleetStatus, type VersionStatus } from "./status.js";
export { sunset, type SunsetReport } from "./sunset.js";
export { rowIn, type View } from "./verdict.js";
