import { isJsonObject, type Json } from "../json.js";
import { findFaults } from "../schema/faults.js";
import type { Limits } from "./limits.js";
import type { Passage } from "./passage.js";
import { failed, type Failed } from "./result.js";
import { labelOf, type LinkedVersion } from "./version.js";
import { nameOf, showPath } from "./wording.js";

export type Policy = { lenient?: boolean; limits?: Limits };

/**
 * Checks what `readArguments` returned against the version that it was sent in. On success `value`
 * belongs to the passage and may have been changed; on failure it is untouched. Never throws.
 */
export function acceptArguments(
  version: LinkedVersion,
  value: Json,
  _policy?: Policy,
): Passage | Failed {
  if (isJsonObject(value) && version.compiled.acceptsInput(value)) {
    return {
      from: version,
      at: version,
      args: value,
      warnings: undefined,
      sent: value,
      given: undefined,
    };
  }
  const [fault] = findFaults(version.input, value, version.input);
  const path = fault?.path ?? [];
  return failed("schema_mismatch", version, {
    message: `The arguments do not fit ${labelOf(version)}.`,
    details: [{ path: showPath(path), message: `${nameOf(path)} does not fit.` }],
    hint: "Correct the arguments and call again.",
  });
}
