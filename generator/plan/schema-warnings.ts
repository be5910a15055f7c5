// Traps in a schema that is valid. Only drafts are warned of: a published version cannot be fixed.
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { PROVIDERS } from "../../runtime/providers/index.js";
import { fits, usableDefault } from "../../runtime/schema/faults.js";
import { compilePattern } from "../../runtime/schema/primitives.js";
import { visitSchemas } from "../../runtime/schema/walk.js";
import type { Config, Tool } from "../project/model.js";
import type { Problem } from "../support/problem.js";

type Warning = Pick<Problem, "code" | "message" | "remedy">;

/** Steps, not time, bound the analysis, so that every machine gives the same warnings. */
const MAX_ANALYSIS_STEPS = 2000;

/** Up to this length, backtracking that is only polynomial costs nothing that matters. */
const SHORT_TEXT = 1000;

export async function findSchemaWarnings(
  config: Config,
  { file, versions }: Tool,
): Promise<Problem[]> {
  const warnings = new Map<string, Problem>();
  const requiresAll = config.strict && PROVIDERS[config.format].strict?.requiresAll === true;
  for (const { number, input, output = {}, published } of versions) {
    if (published !== undefined) continue;
    const nodes: [SchemaObject, (string | number)[]][] = [];
    visitSchemas(output, (node, at) => nodes.push([node, at]), ["output"]);
    visitSchemas(input, (node, at) => nodes.push([node, at]), ["input"]);
    for (const [node, at] of nodes) {
      const found = dialectWarnings(node);
      if (at[0] === "input") {
        found.push(
          ...defaultWarnings(node, input),
          ...(requiresAll ? nullWarnings(node, input) : []),
          ...(await patternWarnings(node)),
        );
      }
      for (const warning of found) {
        // Once for a tool, at its newest version that has it.
        warnings.set(warning.message, { ...warning, file, at: ["versions", number, ...at] });
      }
    }
  }
  return [...warnings.values()];
}

/** With `default: null`, as Pydantic writes it, absence and null already mean the same. */
function nullWarnings(
  { properties = {}, required = [] }: SchemaObject,
  root: SchemaObject,
): Warning[] {
  return Object.entries(properties)
    .filter(([name, field]) => !required.includes(name) && fits(field, null, root))
    .filter(([, field]) => typeof field === "object" && field.default !== null)
    .map(([name]) => ({
      code: "strict-null-ambiguous",
      message: `${JSON.stringify(name)} is optional and nullable. In strict mode the model cannot leave it out, so the handler gets null for both.`,
      remedy:
        "If the two mean the same, add default: null. If not, give the field another way to say null.",
    }));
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

/** Python, Go, Rust and Java give these a meaning. Without the `u` flag, they compile as plain text. */
const FOREIGN_SYNTAX = /^(\\[AZzQhRpP]|\\[ux]\{|\[:)/;

const PATTERN_TOKENS = /\\[pPux]\{[^}]*\}|\\[^]|\[:\^?[a-z]+:\]/g;

function dialectWarnings({ pattern, patternProperties = {} }: SchemaObject): Warning[] {
  const sources = [...(pattern === undefined ? [] : [pattern]), ...Object.keys(patternProperties)];
  return sources.flatMap((source) => {
    const foreign = source.match(PATTERN_TOKENS)?.find((token) => FOREIGN_SYNTAX.test(token));
    if (foreign === undefined || compilePattern(source).unicode) return [];
    return {
      code: "pattern-misread",
      message: `In the pattern ${source}, JavaScript reads ${foreign} as plain characters, so values that were meant to fit are refused.`,
      remedy: "Rewrite the pattern so that it is a valid JavaScript one under the u flag.",
    };
  });
}

async function patternWarnings({
  pattern,
  patternProperties = {},
  maxLength = Infinity,
}: SchemaObject): Promise<Warning[]> {
  const repeatsGroup = /\)[*+{]/.test(pattern ?? "");
  const risky = pattern !== undefined && (repeatsGroup || maxLength > SHORT_TEXT) ? [pattern] : [];
  const warnings: Warning[] = [];
  for (const source of [...risky, ...Object.keys(patternProperties)]) {
    if (!(await mayBacktrack(source))) continue;
    warnings.push({
      code: "pattern-backtracks",
      message: `The pattern ${source} may backtrack catastrophically, so one call could stall the process.`,
      remedy:
        "Rewrite it so that text can match in only one way, or give the field a small maxLength.",
    });
  }
  return warnings;
}

const verdicts = new Map<string, boolean>();

async function mayBacktrack(source: string): Promise<boolean> {
  if (!verdicts.has(source)) {
    const { isSafePattern } = (await import("redos-detector")).default;
    const options = { unicode: compilePattern(source).unicode, maxSteps: MAX_ANALYSIS_STEPS };
    // Unanchored, the library counts each starting point, which is not what is asked here.
    const { safe, trails } = isSafePattern(`^(?:${source})`, options);
    verdicts.set(source, !safe && trails.length > 0);
  }
  return verdicts.get(source) === true;
}
