// What the generator uses of this folder.
export { policyOf, type Blocker, type EvidenceOptions } from "./coverage.js";
export { readFleet } from "./evidence.js";
export { routed, type FleetProject, type FleetTool } from "./project.js";
export {
  changeRouting,
  effectiveTable,
  readLiveRouting,
  type Decision,
  type LiveRouting,
} from "./routing.js";
export { readingsOf, type Reading } from "./signals.js";
export { statusOf, type FleetStatus, type VersionStatus } from "./status.js";
export { sunset, type SunsetReport } from "./sunset.js";
