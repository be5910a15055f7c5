// What to change in one call, and in its result, to put them in the newest version.
import { labelOf, readArguments, type ValidCall } from "../../call/index.js";
import type { Scheme } from "../../core/catalog.js";
import { sameJson, type Json } from "../../core/json.js";
import { wireName } from "../../toolbox/resolve/names.js";
import type { Place, RecordedCall, RecordedResult } from "./find.js";
import type { Exchange } from "./pairing.js";
import { NoNewerForm, upgradeResult } from "./result.js";
import { isFailure, readStored } from "./stored-result.js";
import { describeFault, type Fault, type Verdict } from "./verdict.js";
import { asWritten } from "./written.js";

/** Sets the value at a place, whose parent exists. */
export type Edit = { at: Place; value: Json };

/** Besides a fault: its result says that it `failed`, or has no newer form. */
export type Reason = Fault | "failed" | "result";

type Rewrite =
  { reason: Reason; message: string } | { reason?: undefined; call: Edit[]; result: Edit[] };

/** A call and its result change together or not at all, so that neither is read as the other's version. */
export function rewrite(
  { call, answer, isMentioned }: Exchange<unknown>,
  verdict: Verdict,
  scheme: Scheme,
): Rewrite {
  const result = answer?.result;
  const version = verdict.accepted?.from;
  if (result !== undefined && version !== undefined && isFailure(result, version))
    return { reason: "failed", message: "Its result is an error." };
  if (verdict.outcome !== "ok")
    return { reason: verdict.outcome, message: describeFault(verdict.failed) };

  const { upgraded } = verdict;
  const name = wireName(scheme, upgraded.at.entry, upgraded.at.version);
  const edits = result === undefined ? [] : bodyEdits(result, upgraded);
  if (edits instanceof NoNewerForm) return { reason: "result", message: edits.message };
  if (result?.name === call.name && name !== call.name)
    edits.push({ at: [...result.at, result.nameKey], value: name });
  const changes = callEdits(call, upgraded, name, scheme);
  if (result === undefined && isMentioned && (changes.length > 0 || upgraded.given !== undefined))
    return {
      reason: "result",
      message: "Its result comes before it, or one of the two is in no provider's shape.",
    };
  return { call: changes, result: edits };
}

function callEdits(call: RecordedCall, validCall: ValidCall, name: string, scheme: Scheme): Edit[] {
  const { from, at } = validCall;
  if (from === at && name === call.name) return [];
  const edits: Edit[] = [];
  const set = (key: string, value: Json): void => void edits.push({ at: [...call.at, key], value });
  if (name !== call.name) set("name", name);

  const written = asWritten(validCall, call);
  const args = scheme === "tagged" ? { schema_version: at.version, ...written } : written;
  const isText = typeof call.arguments === "string";
  if (!sameJson(args, isText ? readArguments(call.arguments) : (call.arguments ?? {})))
    set(call.argumentsKey, isText ? JSON.stringify(args) : args);

  // A record with no version would be taken for the older one again.
  const isUnmarked = call.format === undefined && scheme === "plain";
  if (isUnmarked || (call.schema_version ?? at.version) !== at.version)
    set("schema_version", at.version);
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
