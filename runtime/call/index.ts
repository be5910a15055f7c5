// One call, from raw arguments to the handler and back. Each stage returns a `Failed` or its value:
//   readArguments -> acceptArguments -> upgradeArguments -> (the handler) -> downgradeResult
export { acceptArguments, type Policy } from "./accept/accept.js";
export { AliasClash, resolveAliases } from "./accept/aliases.js";
export { downgradeResult } from "./chain/downgrade.js";
export { DEFAULT_LIMITS, type Limits } from "../core/limits.js";
export { nearMiss } from "../core/near-miss.js";
export { linksOf, stepsTaken, type ValidCall } from "./valid-call.js";
export { readArguments } from "./read/arguments.js";
export { Failed, failed, failure } from "./result.js";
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
export { isCarriedPast } from "./chain/carried-past.js";
export { upgradeArguments, upgradeOneStep } from "./chain/upgrade.js";
export { labelOf, linksBetween, linkVersions, type Link, type LinkedVersion } from "./version.js";
export { collectOldNames, type History } from "./changes/old-names.js";
