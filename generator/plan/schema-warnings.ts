// Traps in a schema that is valid. Only drafts are warned of: a published version cannot be fixed.
import { DEFAULT_LIMITS } from "../../runtime/core/limits.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { usableDefault } from "../../runtime/schema/faults.js";
import { visitSchemas } from "../../runtime/schema/walk.js";
import { show } from "../analysis/describe.js";
import { findStallingText, foreignSyntaxIn } from "../analysis/pattern-faults.js";
import type { Tool } from "../project/model.js";
import type { Problem } from "../support/problem.js";

type Warning = Pick<Problem, "code" | "message" | "remedy">;

/** No text in a call is longer, under the default limit on the size of arguments. */
const LONGEST_TEXT = DEFAULT_LIMITS.maxBytes;

/** gen only warns of these, so that a draft can still be tried out, but publish refuses them. */
export function blocksPublishing({ code }: Problem): boolean {
  return code === "pattern-misread" || code === "pattern-backtracks";
}

export function findSchemaWarnings({ file, versions }: Tool): Problem[] {
  const warnings = new Map<string, Problem>();
  for (const { number, input, output = {}, published } of versions) {
    if (published !== undefined) continue;
    const nodes: [SchemaObject, (string | number)[]][] = [];
    visitSchemas(output, (node, at) => nodes.push([node, at]), ["output"]);
    visitSchemas(input, (node, at) => nodes.push([node, at]), ["input"]);
    for (const [node, at] of nodes) {
      const found = patternWarnings(node);
      if (at[0] === "input") found.push(...defaultWarnings(node, input));
      for (const warning of found) {
        // Once for a tool, at its newest version that has it.
        warnings.set(warning.message, { ...warning, file, at: ["versions", number, ...at] });
      }
    }
  }
  return [...warnings.values()];
}

function defaultWarnings(node: SchemaObject, root: SchemaObject): Warning[] {
  // Pydantic writes `default: null` for any optional field.
  if (
    node.default === undefined ||
    node.default === null ||
    usableDefault(node, root) !== undefined
  )
    return [];
  const message = `The default ${JSON.stringify(node.default).slice(0, 80)} is refused by its own schema, so it is never filled in.`;
  return [{ code: "default-refused", message, remedy: "Correct it, or remove it." }];
}

/** Only a `maxLength` in the same schema object is sure to be checked before the pattern runs. */
function patternWarnings({
  pattern,
  patternProperties = {},
  maxLength = LONGEST_TEXT,
}: SchemaObject): Warning[] {
  const rewrite = "Rewrite it so that text can match in only one way, and start it with ^";
  const longest = Math.min(maxLength, LONGEST_TEXT);
  return [
    ...(pattern === undefined
      ? []
      : faultsOf(pattern, longest, `${rewrite}, or put a smaller maxLength beside it.`)),
    ...Object.keys(patternProperties).flatMap((key) => faultsOf(key, LONGEST_TEXT, `${rewrite}.`)),
  ];
}

/** By length and pattern. A project repeats its patterns, and a search that finds a text takes a second. */
const stalls = new Map<string, string | undefined>();

function faultsOf(pattern: string, longest: number, remedy: string): Warning[] {
  const foreign = foreignSyntaxIn(pattern);
  if (foreign !== undefined) {
    const message = `In the pattern ${pattern}, JavaScript reads ${foreign} as plain characters, so values that were meant to fit are refused. It cannot be published.`;
    const rewrite = "Rewrite the pattern so that it is a valid JavaScript one under the u flag.";
    return [{ code: "pattern-misread", message, remedy: rewrite }];
  }
  const key = `${longest} ${pattern}`;
  if (!stalls.has(key)) stalls.set(key, findStallingText(pattern, longest));
  const text = stalls.get(key);
  if (text === undefined) return [];
  const message = `The pattern ${pattern} backtracks for over a second on the ${text.length} characters ${show(text, 60)}, so one call could stall the process. It cannot be published.`;
  return [{ code: "pattern-backtracks", message, remedy }];
}
