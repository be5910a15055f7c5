// What becomes of a recorded call on its way to the newest version.
import { Failed, labelOf, type ErrorCode, type ValidCall } from "../../call/index.js";
import { clip } from "../../core/text.js";
import type { RecordedCall, RecordedResult } from "./find.js";
import type { CallReader } from "./reader.js";

/**
 * Why a call does not reach the newest version: its version is not known, it was `invalid` when it
 * was made, an adapter `refused` it on purpose, or an adapter is `broken`.
 */
export type Fault = "unknown_version" | "invalid" | "refused" | "broken";

export type Verdict =
  | { outcome: "ok"; accepted: ValidCall; upgraded: ValidCall }
  | { outcome: Fault; accepted: ValidCall | undefined; failed: Failed };

const FAULTS: Partial<Record<ErrorCode, Fault>> = {
  unknown_tool: "unknown_version",
  missing_schema_version: "unknown_version",
  unknown_schema_version: "unknown_version",
  schema_migration_failed: "refused",
  adapter_error: "broken",
};

/** Checks a call against its own version, then takes it up the chain. Pass its `result`, if known. */
export function checkCall(
  reader: CallReader,
  call: RecordedCall,
  result?: RecordedResult,
): Verdict {
  // What toolpin noted beside a result is the version that the call was served in.
  const stamp = result?.stamp;
  const isNoted = stamp !== undefined && reader.aliases.unprefixed(call.name) === stamp.tool;
  const schema_version = call.schema_version ?? (isNoted ? stamp.version : undefined);
  const accepted = reader.accept({ ...call, schema_version }, result);
  if (accepted instanceof Failed) return faulty(accepted, undefined);
  const upgraded = reader.destinations.upgrade(accepted);
  return upgraded instanceof Failed
    ? faulty(upgraded, accepted)
    : { outcome: "ok", accepted, upgraded };
}

export function faultOf({ failure }: Failed): Fault {
  return FAULTS[failure.error] ?? "invalid";
}

function faulty(failed: Failed, accepted: ValidCall | undefined): Verdict {
  return { outcome: faultOf(failed), accepted, failed };
}

/** For a developer, who unlike a model is told what an adapter threw. */
export function describeFault({ failure, failedStep, cause }: Failed): string {
  const details = failure.details?.map(({ message }) => message).join(" ");
  if (failedStep === undefined) {
    if (failure.error === "unknown_tool") return "The tool has no such version.";
    if (failure.error !== "missing_schema_version") return details ?? failure.message;
    return "The call names no version. Give the agent or the pin that it was made under.";
  }
  const reason = details ?? (cause instanceof Error ? cause.message : String(cause));
  return `From ${labelOf(failedStep.from)} to ${labelOf(failedStep.to)}: ${clip(reason, 500)}`;
}
