// For providers whose history holds a call's arguments as an object, though they stream in pieces.
import { readArguments } from "../../call/read/arguments.js";
import { Failed } from "../../call/result.js";
import { isJsonObject, isRecord, type JsonObject } from "../../core/json.js";
import { DEFAULT_LIMITS } from "../../core/limits.js";
import { misplacedArguments } from "./arguments.js";

/** The run's own limits are applied when the call is dispatched. */
const UNLIMITED = { ...DEFAULT_LIMITS, maxBytes: Infinity, maxDepth: Infinity };

/**
 * Stands for arguments that could not be read. The history takes it, the model sees what it wrote,
 * and the call is still refused after the response has been stored as JSON.
 */
export function invalidArguments(text: string): JsonObject {
  return { INVALID_JSON: text };
}

/** Never repairs the text, since a repair drops part of what the model wrote. */
export function parseStreamedArguments(text: string): JsonObject {
  const read = readArguments(text, UNLIMITED);
  return read instanceof Failed || !isJsonObject(read) ? invalidArguments(text) : read;
}

/**
 * Why a call cannot run, if its arguments are `invalidArguments`, or misplaced. These providers
 * send `{}` for none, so that counts as blank.
 */
export function whyUnreadable(
  call: object,
  args: unknown,
  knownKeys: readonly string[],
): string | undefined {
  if (isRecord(args) && typeof args.INVALID_JSON === "string") {
    return "The arguments are not one whole JSON object, or they repeat a field or hold a number too large to be kept exactly.";
  }
  const isEmpty = isRecord(args) ? Object.keys(args).length === 0 : (args ?? "") === "";
  return misplacedArguments(isEmpty ? undefined : args, call, knownKeys);
}
