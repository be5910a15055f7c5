// What the runtime does with an adapter's output, so that no value is lost or misread on the way.
import type { JsonObject } from "../../core/json.js";
import { findUndeclared } from "../../schema/view/index.js";
import { atEveryLevel } from "../changes/recursion.js";
import { TypedValue } from "../changes/typed-value.js";
import type { Direction, Link } from "../link.js";
import { carryArguments, carryResult, Clash } from "./carry.js";
import { findCollisions } from "./collisions.js";
import { applyEdits, missingEdits, refuseDropped } from "./enforce.js";

/** The arguments for the newer version: `returned` itself if it needs nothing. Throws a refusal. */
export function reconcileArguments(
  link: Link,
  input: JsonObject,
  returned: JsonObject,
): JsonObject | Clash {
  const { calls, from } = link;
  const older = from.prepared;
  const undeclared = older.isOpen ? findUndeclared(older.shape, input) : undefined;
  const carried = undeclared ? carryArguments(calls, input, returned, undeclared) : returned;
  if (carried instanceof Clash || !calls.checksChanges) return carried;
  return checkChanges(calls, input, carried);
}

export function needsReconciling(results: Direction): boolean {
  return results.checksChanges || isOpen(results);
}

/** The keys of a result that declares no fields at all are for a person's adapter to interpret. */
function isOpen({ source, isDerived }: Direction): boolean {
  return source.open !== null || (!source.isClosed && isDerived);
}

/** The result for the older version. */
export function reconcileResult(
  results: Direction,
  input: JsonObject,
  returned: JsonObject,
): JsonObject | Clash {
  const undeclared = isOpen(results) ? findUndeclared(results.source, input) : undefined;
  const carried = undeclared ? carryResult(results, input, returned, undeclared) : returned;
  if (carried instanceof Clash || !results.checksChanges) return carried;
  return checkChanges(results, input, carried);
}

function checkChanges(
  { source, target, changes, isDerived, isSettled }: Direction,
  given: JsonObject,
  returned: JsonObject,
): JsonObject | Clash {
  if (isSettled(given, returned)) return returned;
  const [input, output] = [new TypedValue(source, given), new TypedValue(target, returned)];
  const levels = atEveryLevel(changes, source, given);
  const collisions = levels.flatMap((level) => findCollisions(level, input, output));
  if (collisions.length > 0) return new Clash(collisions);
  if (isDerived) return returned;
  for (const level of levels) refuseDropped(level, input, output);
  const edits = levels.flatMap((level) => missingEdits(level, input, output));
  return applyEdits(returned, edits);
}
