import { isJsonObject, type Json, type JsonObject } from "../../core/json.js";
import { DEFAULT_LIMITS, type Limits } from "../../core/limits.js";
import { nameOf } from "../../core/text.js";
import { findOldNames } from "../changes/old-names.js";
import { explain, type Explanation } from "../explain/explain.js";
import { mismatch } from "../explain/mismatch.js";
import { tooDeep } from "../read/arguments.js";
import type { CallWarning, Failed } from "../result.js";
import type { ValidCall } from "../valid-call.js";
import type { LinkedVersion } from "../version.js";
import { AliasClash, resolveAliases } from "./aliases.js";
import { fillDefaults } from "./defaults.js";
import { repair } from "./repair.js";

export type Policy = { lenient?: boolean; limits?: Limits };

/** A repair can uncover an alias, and that another repair, or a union's right branch. */
const REPAIR_ROUNDS = 3;

/**
 * Checks what `readArguments` returned against the version that it was sent in. On success `value`
 * belongs to the call and may have been changed; on failure it is untouched.
 */
export function acceptArguments(
  version: LinkedVersion,
  value: Json,
  policy?: Policy,
): ValidCall | Failed {
  try {
    const isPlain = version.prepared.aliases === undefined;
    if (isPlain && fits(version, value)) return admit(version, value, undefined);
    if (isPlain && policy?.lenient !== true) return refuse(version, value);
    return interpret(version, value, policy);
  } catch (thrown) {
    // The stack can overflow only where `maxDepth` is set to thousands.
    if (thrown instanceof RangeError) return tooDeep(policy?.limits ?? DEFAULT_LIMITS, version);
    throw thrown;
  }
}

function fits(version: LinkedVersion, value: Json): value is JsonObject {
  return isJsonObject(value) && version.compiled.acceptsInput(value);
}

function interpret(version: LinkedVersion, sent: Json, policy: Policy = {}): ValidCall | Failed {
  const { lenient = false, limits = DEFAULT_LIMITS } = policy;
  const { aliases = [], shape } = version.prepared;
  const warnings: CallWarning[] = [];
  let value = sent;
  for (let round = 0; ; round += 1) {
    const resolved = resolveAliases(aliases, value, warnings, lenient);
    if (resolved instanceof AliasClash) return mismatch(version, [explainClash(resolved)]);
    if (fits(version, resolved)) {
      return admit(version, resolved, warnings.length === 0 ? undefined : warnings);
    }
    if (!lenient || round === REPAIR_ROUNDS) return refuse(version, resolved);
    const before = warnings.length;
    value = repair(shape, resolved, limits, warnings);
    if (warnings.length === before) return refuse(version, resolved);
  }
}

function admit(
  version: LinkedVersion,
  sent: JsonObject,
  warnings: CallWarning[] | undefined,
): ValidCall | Failed {
  const { oldNames } = version;
  const found = oldNames === null ? undefined : findOldNames(version, oldNames, sent);
  if (found?.length) return mismatch(version, found);
  const input = version.prepared;
  const args = input.hasDefaults ? fillDefaults(input, sent, !version.leadsToIgnores) : sent;
  return {
    from: version,
    at: version,
    args,
    warnings,
    sent,
    given: undefined,
    branches: undefined,
  };
}

function refuse(version: LinkedVersion, value: Json): Failed {
  const found = explain(version.prepared.shape, value, version);
  if (found.length > 0 || isJsonObject(value)) return mismatch(version, found);
  const message = "The arguments must be an object.";
  return mismatch(version, [{ path: [], message, remedy: "Send one JSON object." }]);
}

function explainClash({ older, newer }: AliasClash): Explanation {
  return {
    path: older,
    message: `${nameOf(older)} is an older name for ${nameOf(newer)}, and the two values differ.`,
    remedy: `Send only ${nameOf(newer)}.`,
  };
}
