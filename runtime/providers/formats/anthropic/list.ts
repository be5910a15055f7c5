import type { JsonObject } from "../../../core/json.js";
import type { SchemaObject } from "../../../core/schema-types.js";
import { modernise } from "../../../schema/modernise.js";
import { visitFields } from "../../../schema/view/index.js";
import { named, wordName, type Listing, type Named } from "../../listing.js";
import { isPortable, mostRepeats } from "../../schema/patterns.js";
import { portable } from "../../schema/root.js";
import { FORMATS, isRegular, type StrictRules } from "../../strict/rules.js";
import type { ObjectSchema } from "../../tool-list.js";
import type { Report } from "../../unsupported.js";

type AnthropicTool = Named & {
  input_schema: ObjectSchema;
  input_examples?: JsonObject[];
  strict?: boolean;
};

const FIRST_STRICT: StrictRules = {
  label: "Claude's strict mode",
  requiresAll: false,
  takesRecursion: false,
  takesWordingBesideRef: true,
  keeps(keyword, node) {
    if (keyword === "format") return [...FORMATS, "uri"].includes(node.format ?? "");
    if (keyword === "minItems") return (node.minItems ?? 0) <= 1;
    return keyword === "pattern" ? isRegular(node.pattern) : keyword === "default";
  },
  perRequest: { tools: 20, optional: 24, unions: 16 },
};

/** Claude refuses counts "with large ranges" in a pattern, and does not say how large. */
const MOST_REPEATS = 100;

const CLAUDE_STRICT: StrictRules = {
  ...FIRST_STRICT,
  takesLiterals: (_, types) => types.length === 1,
  keeps: (keyword, node) =>
    FIRST_STRICT.keeps(keyword, node) &&
    (keyword !== "pattern" ||
      (isPortable(node.pattern) && mostRepeats(node.pattern) <= MOST_REPEATS)),
};

export const listing: Listing<AnthropicTool> = {
  label: "Anthropic",
  name: wordName(128),
  strict: CLAUDE_STRICT,
  loose: portable,
  check: checkPropertyKeys,
  hasExamplesField: true,
  earlier: { 1: { strict: FIRST_STRICT } },
  list: (tools, strict) =>
    tools.map((tool) => ({
      ...named(tool),
      input_schema: tool.input,
      ...(tool.examples && { input_examples: tool.examples }),
      ...(strict && { strict }),
    })),
};

function checkPropertyKeys(input: SchemaObject, report: Report): void {
  visitFields(modernise(input), (node, path) => {
    for (const name of Object.keys(node.properties ?? {})) {
      if (/^[\w.-]{1,64}$/.test(name)) continue;
      report(
        [...path, name],
        `Claude takes only field names of up to 64 letters, digits, "_", "." and "-".`,
        "Rename the field in a new version.",
      );
    }
  });
}
