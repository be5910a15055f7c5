// Reads and writes definitions/<tool>/fixtures/v1.json: real calls and results kept as fixtures.
import type { Json } from "../../runtime/core/json.js";
import { readText } from "../support/files.js";
import { parseJson } from "../support/json-file.js";
import { collecting, stopOn, type Problem } from "../support/problem.js";
import type { Config } from "./model.js";
import { definitionPath } from "./names.js";
import { assertStored, storedText, type StoredKind } from "./stored-file.js";

type Stored = { calls?: Json[]; results?: Json[] };

const KIND: StoredKind = {
  format: 1,
  shape: {
    type: "object",
    properties: { format: { const: 1 }, calls: { type: "array" }, results: { type: "array" } },
    required: ["format"],
    additionalProperties: false,
  },
  code: "saved-calls-corrupt",
  remedy: 'Write it as { "format": 1, "calls": [...], "results": [...] }.',
};

export function savedCallsPath(config: Config, folder: string, version: number): string {
  return definitionPath(config, { folder }, "fixtures", `v${version}.json`);
}

/** Each call is its arguments alone. The file is optional. */
export function readSavedCalls(
  config: Config,
  folder: string,
  version: number,
): { calls: Json[]; results: Json[]; problems: Problem[] } {
  const file = savedCallsPath(config, folder, version);
  const problems: Problem[] = [];
  const stored = collecting(problems, (): Stored => {
    const text = readText(config.root, file);
    if (text === undefined) return {};
    const value = parseJson(text, file);
    assertStored<Stored>(value, file, KIND);
    return value;
  });
  return { calls: stored?.calls ?? [], results: stored?.results ?? [], problems };
}

/**
 * The file's text, with `calls` as its whole list and its results kept. Throws a `ProblemsError`
 * rather than replace a file that cannot be read.
 */
export function savedCallsText(
  config: Config,
  folder: string,
  version: number,
  calls: Json[],
): string {
  const { results, problems } = readSavedCalls(config, folder, version);
  stopOn(problems);
  return storedText({ format: KIND.format, calls, ...(results.length > 0 && { results }) });
}
