// A streamed call with no arguments may have been cut off after its name. It runs only if its tool
// takes none.
import { failure, type CallFailure } from "../../call/result.js";
import type { SchemaObject } from "../../core/schema-types.js";
import { fieldsOf, isMap, possibleParts, restOf } from "../../schema/view/index.js";

export function takesArguments(input: SchemaObject | undefined): boolean {
  if (input === undefined) return false;
  return possibleParts(input, input).some(
    (part) => fieldsOf(part).size > 0 || isMap(part) || Boolean(restOf(part)),
  );
}

export function noArguments(): CallFailure {
  return failure("arguments_truncated", {
    message: "The call arrived with no arguments, and may have been cut off, so it was not run.",
    hint: "Send it again with its arguments. If you meant none, send {}, or one field with its usual value.",
  });
}
