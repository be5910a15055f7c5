// Where the record of a step is kept.
import type { VersionId } from "../../runtime/core/catalog.js";
import { own, sameJson } from "../../runtime/core/json.js";
import type { Step, Version } from "./model.js";
import type { StepRecord } from "./published-file.js";

export function idOf({ tool, number }: Version): VersionId {
  return { tool, version: number };
}

/**
 * The newer version, so that publishing one only adds a file. A step into a replacement stays with
 * the tool that declares it.
 */
export function recordHolder({ from, to }: Step): Version {
  return from.tool === to.tool ? to : from;
}

export function findRecord(step: Step): StepRecord | undefined {
  return recordHolder(step).published?.records.find(
    ({ from, to }) => sameJson(from, idOf(step.from)) && sameJson(to, idOf(step.to)),
  );
}

/** A merge or an edit by hand can leave a record without some of the frozen calls. */
export function needsRecording(step: Step): boolean {
  const { from, to } = step;
  if (from.published === undefined || to.published === undefined) return false;
  const record = findRecord(step);
  return (
    record === undefined ||
    from.published.fixtures.calls.some(({ name }) => own(record.calls, name) === undefined)
  );
}
