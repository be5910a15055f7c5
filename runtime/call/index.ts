// One call, from raw arguments to the handler and back. Each stage returns a `Failed` or its value:
//   readArguments -> acceptArguments -> upgradeArguments -> (the handler) -> downgradeResult
export { acceptArguments, type Policy } from "./accept.js";
export { downgradeResult } from "./downgrade.js";
export { DEFAULT_LIMITS, type Limits } from "./limits.js";
export { nearMiss } from "./near-miss.js";
export { stepsTaken, type Passage } from "./passage.js";
export { readArguments } from "./read.js";
export { Failed, failure } from "./result.js";
export type {
  CallFailure,
  CallResult,
  CallSuccess,
  CallWarning,
  ErrorCode,
  ErrorDetail,
  StepId,
  WarningCode,
} from "./result.js";
export { upgradeArguments } from "./upgrade.js";
export { linksBetween, linkVersions, type Link, type LinkedVersion } from "./version.js";
