import type { SchemaObject } from "../../../core/schema-types.js";
import { modernise } from "../../../schema/modernise.js";
import { visitFields } from "../../../schema/view/index.js";
import { named, wordName, type Listing, type Named } from "../../listing.js";
import { portable } from "../../schema/root.js";
import { FORMATS, isRegular, type StrictRules } from "../../strict/rules.js";
import type { ObjectSchema } from "../../tool-list.js";
import type { Report } from "../../unsupported.js";

type AnthropicTool = Named & { input_schema: ObjectSchema; strict?: boolean };

const CLAUDE_STRICT: StrictRules = {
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

export const listing: Listing<AnthropicTool> = {
  label: "Anthropic",
  name: wordName(128),
  strict: CLAUDE_STRICT,
  loose: portable,
  check: checkPropertyKeys,
  list: (tools, strict) =>
    tools.map((tool) => ({ ...named(tool), input_schema: tool.input, ...(strict && { strict }) })),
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
