// Which of a call's warnings a model is told, and how they travel inside a result that is JSON.
import type { CallWarning } from "../../call/result.js";
import { isJsonObject, type Json } from "../../core/json.js";

const WARNINGS = "toolpin_warnings";
const RESULT = "toolpin_result";

/**
 * In a run: only that the call did something else than the model asked for. A pinned model cannot
 * leave its version, and an alias, a repair or a backfill leaves the call's meaning as it was.
 */
export function isToldInRun({ code }: CallWarning): boolean {
  return code === "ignored" || code === "edited";
}

/** A caller with no run can list the tools again, which helps only if that brings a successor. */
export function isToldWithNoRun({ code, successor }: CallWarning): boolean {
  return code !== "deprecated" || successor !== undefined;
}

/**
 * An object gains a key, and any other value is wrapped. The text is extended and not written anew,
 * since a handler's own JSON text may hold numbers that would lose digits.
 */
export function jsonWithWarnings(text: string, warnings: readonly Json[]): string {
  const value: Json = JSON.parse(text);
  const member = `"${WARNINGS}":${JSON.stringify(warnings)}`;
  if (!isJsonObject(value) || WARNINGS in value || RESULT in value)
    return `{"${RESULT}":${text},${member}}`;
  const comma = Object.keys(value).length > 0 ? "," : "";
  return `${text.trimEnd().slice(0, -1)}${comma}${member}}`;
}

/** Takes the warnings off a stored result. `restore` puts them on another result. */
export function withoutWarnings(stored: Json): { result: Json; restore: (result: Json) => Json } {
  if (!isJsonObject(stored) || !Array.isArray(stored[WARNINGS]))
    return { result: stored, restore: (result) => result };
  const { [WARNINGS]: warnings, ...rest } = stored;
  return {
    result: rest[RESULT] === undefined ? rest : rest[RESULT],
    restore: (result) => JSON.parse(jsonWithWarnings(JSON.stringify(result), warnings)),
  };
}
