import { copyWithin, NotJson } from "../../core/json-copy.js";
import { mayBeRounded } from "../../core/json-text/numbers.js";
import { parseWithin } from "../../core/json-text/read.js";
import { isTruncated } from "../../core/json-text/truncation.js";
import type { Json } from "../../core/json.js";
import { DEFAULT_LIMITS, type Limits } from "../../core/limits.js";
import { showPath } from "../../core/text.js";
import { failed, type Failed } from "../result.js";

/** The tool and version to name in a failure, as far as they are known before the arguments are. */
type Callee = { tool: string; version?: number };

const PLAIN_VALUES = "Send only plain objects, arrays, strings, finite numbers, booleans and null.";

const HINTS = {
  number: `Keep integers within ±${Number.MAX_SAFE_INTEGER}, or send a string if the field allows one.`,
  repeat: "Send each field once. If both values are wanted, make a call for each.",
  cycle: PLAIN_VALUES,
  type: PLAIN_VALUES,
};

/**
 * Parses JSON text, or copies a value, so that what comes back is plain JSON which nobody else holds.
 * Absent, blank and `null` arguments mean `{}`. Never throws.
 */
export function readArguments(
  raw: unknown,
  limits: Limits = DEFAULT_LIMITS,
  callee?: Callee,
): Json | Failed {
  try {
    if (typeof raw === "string") return parseWithin(raw, limits) ?? {};
    return copyWithin(raw ?? {}, limits, mayBeRounded);
  } catch (thrown) {
    return afterThrow(thrown, raw, limits, callee);
  }
}

function afterThrow(thrown: unknown, raw: unknown, limits: Limits, callee?: Callee): Json | Failed {
  if (thrown instanceof NotJson) return unusable(thrown, limits, callee);
  if (typeof raw !== "string") return unreadable(thrown, callee);
  // The stack can overflow only where `maxDepth` is set to thousands.
  if (thrown instanceof RangeError) return tooDeep(limits, callee);
  return raw.trim() === "" ? {} : unparsed(raw, callee);
}

function unusable({ reason, path, message }: NotJson, limits: Limits, callee?: Callee): Failed {
  if (reason === "depth") return tooDeep(limits, callee);
  if (reason === "size") {
    return failed("arguments_too_large", callee, {
      message: `The arguments are larger than ${limits.maxBytes} bytes.`,
      hint: "Send less in one call, or split the work over several calls.",
    });
  }
  const details = [{ path: showPath(path), message }];
  return failed(
    "invalid_json",
    callee,
    { message, details, hint: HINTS[reason] },
    { paths: [path] },
  );
}

export function tooDeep(limits: Limits, callee?: Callee): Failed {
  return failed("arguments_too_large", callee, {
    message: `The arguments are nested too deeply; the limit is ${limits.maxDepth} levels.`,
    hint: "Send a flatter value.",
  });
}

function unreadable(cause: unknown, callee?: Callee): Failed {
  const message = "The arguments could not be read.";
  return failed("invalid_json", callee, { message, hint: "Send plain JSON data." }, { cause });
}

function unparsed(text: string, callee?: Callee): Failed {
  if (isTruncated(text.trimEnd())) {
    return failed("arguments_truncated", callee, {
      message: "The arguments were cut off before the JSON ended, so the tool was not run.",
      hint: "Send the whole call again. If it was too long to finish, split it into smaller calls.",
    });
  }
  return failed("invalid_json", callee, {
    message: "The arguments are not valid JSON.",
    hint: "Send one JSON object and nothing else: double quotes, line breaks in strings written \\n, no comments or trailing commas.",
  });
}
