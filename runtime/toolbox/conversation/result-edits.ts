// What to change in a stored result, and in every copy of it, when its call is upgraded.
import { labelOf, type ValidCall } from "../../call/index.js";
import { sameJson } from "../../core/json.js";
import type { Edit } from "./edits.js";
import type { RecordedCall, RecordedResult } from "./find.js";
import type { CallReader } from "./reader.js";
import { NoNewerForm, upgradeResult } from "./result.js";
import { readStored } from "./stored-result.js";

export function resultEdits(
  result: RecordedResult,
  call: RecordedCall,
  upgraded: ValidCall,
  reader: CallReader,
): Edit[] | NoNewerForm {
  const edits: Edit[] = [];
  for (const body of [result.body, ...(result.copies ?? [])]) {
    const more = bodyEdits({ ...result, body }, upgraded);
    if (more instanceof NoNewerForm) return more;
    edits.push(...more);
  }
  const name = reader.nameFor(call.name, upgraded.at);
  if (result.name === call.name && name !== call.name)
    edits.push({ at: [...result.at, result.nameKey], value: name });
  const { stamp } = result;
  const { tool, version } = upgraded.at;
  if (stamp && stamp.tool !== tool) edits.push({ at: [...stamp.at, "tool"], value: tool });
  if (stamp && stamp.version !== version)
    edits.push({ at: [...stamp.at, "schema_version"], value: version });
  return edits;
}

function bodyEdits(result: RecordedResult, validCall: ValidCall): Edit[] | NoNewerForm {
  const { from, given } = validCall;
  if (given === undefined) return [];
  const stored = readStored(result, from);
  if (stored === undefined)
    return new NoNewerForm(`Its result does not fit the output of ${labelOf(from)}.`);
  const newer = upgradeResult(validCall, stored.value);
  if (newer instanceof NoNewerForm) return newer;
  return sameJson(newer, stored.value) ? [] : [{ at: stored.at, value: stored.write(newer) }];
}
