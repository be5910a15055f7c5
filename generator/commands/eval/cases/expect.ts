// Reads a case's answer key.
import { Failed, readArguments } from "../../../../runtime/call/index.js";
import { isJsonObject, isRecord, type Json } from "../../../../runtime/core/json.js";
import { valueAt } from "../../../../runtime/core/path.js";
import { findInRecording, type RecordedCall } from "../../../../runtime/operations/replay/index.js";
import { misspeltKeys, unknownKey, type Fault } from "./keys.js";

const KEYS = ["name", "arguments", "schema_version"];
const REMEDY = 'Write "expect": { "name": "...", "arguments": { ... } }, or null for no call.';

/** Adds to `faults` unless `expect` is one call or `null`. */
export function readExpect(expect: Json | undefined, faults: Fault[]): RecordedCall | null {
  const fail = (message: string, remedy = REMEDY): null => {
    faults.push({ message, remedy });
    return null;
  };
  if (expect === null) return null;
  if (expect === undefined) return fail('The case has no "expect".');
  const calls = findInRecording(expect, () => true).filter((found) => found.kind === "call");
  const [call] = calls;
  if (calls.length > 1)
    return fail(`"expect" holds ${calls.length} calls.`, "Expect one call in each case.");
  if (call === undefined) {
    const others = isRecord(expect) ? Object.keys(expect).filter((key) => !KEYS.includes(key)) : [];
    faults.push(...others.map((key) => unknownKey('"expect"', key, KEYS)));
    return others.length > 0 ? null : fail('"expect" is not a call.');
  }
  const holder = valueAt(expect, call.at);
  if (isJsonObject(holder)) {
    const known = [call.nameKey, call.argumentsKey, "schema_version"];
    const misspelt = misspeltKeys('"expect"', holder, known);
    // Arguments under any other key would go unchecked, and the case would pass too easily.
    const stray = Object.keys(holder).filter((key) => isJsonObject(holder[key]));
    const isStray = misspelt.length === 0 && call.arguments === undefined;
    faults.push(...(isStray ? stray.map((key) => unknownKey('"expect"', key, known)) : misspelt));
  }
  const exact = { ...call, isVersionExact: call.schema_version !== undefined };
  if (call.arguments === undefined) return exact;
  const args = readArguments(call.arguments);
  if (args instanceof Failed)
    return fail(`The arguments in "expect" cannot be read. ${args.failure.message}`);
  if (!isJsonObject(args)) return fail('The arguments in "expect" are not an object.');
  return { ...exact, arguments: args };
}
