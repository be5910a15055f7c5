// Validation would ask for an object, where the strict schema lets the model send only a string.
import { tooDeep } from "../../call/read/arguments.js";
import { failed, type Failed } from "../../call/result.js";
import { NotJson } from "../../core/json-copy.js";
import type { Json } from "../../core/json.js";
import { DEFAULT_LIMITS, type Limits } from "../../core/limits.js";
import type { Path } from "../../core/path.js";
import { nameOf, showPath } from "../../core/text.js";
import type { Undo } from "../tool-list.js";

type Callee = { tool: string; version?: number };

const FAULTS: Partial<Record<NotJson["reason"], string>> = {
  number: "holds a number too large to be held exactly",
  repeat: "holds a key twice, with different values",
};

/** Applies `undo`, and refuses the first string that should hold an object and does not. */
export function undoArguments(
  undo: Undo,
  args: Json,
  callee: Callee,
  limits: Limits = DEFAULT_LIMITS,
): Json | Failed {
  let refusal: Failed | undefined;
  const undone = undo(args, limits, (path, thrown) => {
    refusal ??= unread(path, thrown, limits, callee);
  });
  return refusal ?? undone;
}

function unread(path: Path, thrown: unknown, limits: Limits, callee: Callee): Failed {
  const reason = thrown instanceof NotJson ? thrown.reason : undefined;
  if (reason === "depth") return tooDeep(limits, callee);
  const fault = (reason && FAULTS[reason]) ?? "does not hold a valid JSON object";
  const message = `${nameOf(path)} ${fault}.`;
  const details = [{ path: showPath(path), message }];
  const hint = `Send ${nameOf(path)} as a string that holds one whole JSON object.`;
  return failed("schema_mismatch", callee, { message, details, hint }, { paths: [path] });
}
