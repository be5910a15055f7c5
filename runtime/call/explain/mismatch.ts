import { showPath } from "../../core/text.js";
import { failed, type Failed } from "../result.js";
import { labelOf, type LinkedVersion } from "../version.js";
import type { Explanation } from "./explain.js";

const MOST_DETAILS = 5;

/** Remedies are added to the hint until it is this long. */
const HINT_LENGTH = 240;

const UNEXPLAINED: Explanation = {
  path: [],
  message:
    "The arguments hold a field, or a combination of values, that the schema does not allow.",
  remedy: "Send only what the tool's input schema describes.",
};

export function mismatch(version: LinkedVersion, found: Explanation[]): Failed {
  const shown = found.length === 0 ? [UNEXPLAINED] : found.slice(0, MOST_DETAILS);
  const more =
    found.length > shown.length ? ` Only the first ${shown.length} faults are listed.` : "";
  const hint = [...new Set(shown.map(({ remedy }) => remedy))].reduce((text, remedy) =>
    text.length < HINT_LENGTH ? `${text} ${remedy}` : text,
  );
  return failed(
    "schema_mismatch",
    version,
    {
      message: `The arguments do not fit ${labelOf(version)}.${more}`,
      details: shown.map(({ path, message }) => ({ path: showPath(path), message })),
      hint,
    },
    { paths: found.map(({ path }) => path) },
  );
}
