import { sameJson, type Json, type JsonObject } from "../../core/json.js";
import {
  follow,
  isUnder,
  placesOf,
  readPath,
  samePath,
  valueAt,
  type Path,
} from "../../core/path.js";
import { nameOf, showPath } from "../../core/text.js";
import { Matcher } from "../../schema/view/index.js";
import type { Backfill, Link } from "../link.js";
import type { CallWarning } from "../result.js";
import type { ValidCall } from "../valid-call.js";
import { linksBetween, type LinkedVersion } from "../version.js";
import { carriedFields } from "./returning-fields.js";

/** `warnings`, plus one for each of the step's backfills and ignores that touched this call. */
export function addStepWarnings(
  warnings: CallWarning[] | undefined,
  validCall: ValidCall,
  link: Link,
  input: JsonObject,
  output: JsonObject,
  to: LinkedVersion | undefined,
): CallWarning[] | undefined {
  let all = warnings;
  for (const backfill of link.declared.backfills) {
    if (!wasBackfilled(link, backfill, input, output)) continue;
    all = add(all, { code: "backfilled", path: backfill.text, message: backfill.message });
  }
  for (const ignored of link.declared.ignores) {
    if (carriedFields(link, to).some(({ from }) => samePath(readPath(from), ignored))) continue;
    for (const place of placesOf(input, ignored)) {
      const path = asSent(validCall, link, place, valueAt(input, place));
      if (path === undefined) continue;
      const message = `${nameOf(path)} is no longer used, and was ignored.`;
      all = add(all, { code: "ignored", path: showPath(path), message });
      break;
    }
  }
  return all;
}

function add(warnings: CallWarning[] | undefined, warning: CallWarning): CallWarning[] {
  return warnings === undefined ? [warning] : [...warnings, warning];
}

function wasBackfilled(link: Link, backfill: Backfill, input: Json, output: Json): boolean {
  const { path, olderPath, value } = backfill;
  if (!backfill.repeats) {
    const older = olderPath && valueAt(input, olderPath);
    return sameJson(valueAt(output, path), value) && !sameJson(older, value);
  }
  for (const place of placesOf(output, path)) {
    const older = olderPath && valueAt(input, follow(place, link.declared.back));
    if (sameJson(valueAt(output, place), value) && !sameJson(older, value)) return true;
  }
  return false;
}

/** The caller's name for a value that `link` was given; none if a default or a backfill made it. */
function asSent(
  validCall: ValidCall,
  link: Link,
  place: Path,
  value: Json | undefined,
): Path | undefined {
  let path = place;
  let isSupplied = false;
  for (const earlier of linksBetween(validCall.from, link.from, validCall.branches).toReversed()) {
    const { shape } = earlier.to.prepared;
    const here = path;
    const { defaults } = shape.at(here.slice(0, -1), undefined, new Matcher(shape.root));
    isSupplied ||=
      defaults.some((entry) => entry.name === here.at(-1) && sameJson(entry.value, value)) ||
      earlier.declared.backfills.some((backfill) => isUnder(here, backfill.path));
    path = follow(path, earlier.declared.back);
  }
  if (valueAt(validCall.sent, path) !== undefined) return path;
  const { shape } = validCall.from.prepared;
  const { names } = shape.at(path.slice(0, -1), validCall.sent, new Matcher(shape.root));
  // Otherwise a hand-written adapter made it out of something that the caller did send.
  return isSupplied || names.has(String(path.at(-1))) ? undefined : place;
}
