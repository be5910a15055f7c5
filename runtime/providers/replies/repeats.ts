import { readArguments } from "../../call/read/arguments.js";
import { Failed, failure, type CallFailure } from "../../call/result.js";
import { canonicalJson } from "../../core/json.js";
import type { Limits } from "../../core/limits.js";
import type { FoundCall } from "./dialect.js";

/**
 * The calls that have the id, name and arguments of an earlier one. Calls with no id are repeats
 * only if they are marked `mayBeResent`: the model may want the same thing done twice.
 */
export function findRepeats(calls: readonly FoundCall[], limits?: Limits): Set<FoundCall> {
  const uses = new Map<string | undefined, number>();
  for (const { id } of calls) uses.set(id, (uses.get(id) ?? 0) + 1);

  const seen = new Set<string>();
  const repeats = new Set<FoundCall>();
  for (const call of calls) {
    if (!call.id && !call.mayBeResent) continue;
    if (uses.get(call.id) === 1 || call.unreadable !== undefined) continue;
    const read = readArguments(call.arguments, limits);
    // Text that is no JSON can still run, as the input of a custom tool.
    const args = read instanceof Failed ? call.arguments : read;
    if (read instanceof Failed && typeof args !== "string") continue;
    const key = canonicalJson([call.id ?? "", call.namespace, call.name, args]);
    if (seen.has(key)) repeats.add(call);
    seen.add(key);
  }
  return repeats;
}

export function repeated(): CallFailure {
  return failure("tool_error", {
    message:
      "This call repeats an earlier one in the same response, with the same id and arguments, so it was not run a second time.",
    hint: "Use the answer to the first call. If you meant it twice, send it again.",
  });
}
