import type { SchemaObject } from "../../core/schema-types.js";
import { modernise } from "../../schema/modernise.js";
import { unionKeywords } from "../../schema/view/index.js";
import { parseAliases } from "../schema/aliases.js";
import { flatten } from "../schema/frozen.js";
import { onlyConstrains, partlyNullableFields, plainRoot } from "../schema/root.js";
import type { ShownTool, Undo } from "../tool-list.js";
import type { Report } from "../unsupported.js";
import { reportToolLimits } from "./limits.js";
import { renderStrict } from "./render.js";
import type { StrictRules } from "./rules.js";
import { reportAmbiguity, undoStrict } from "./undo.js";

/** An input under a provider's strict rules, with an `undo` if its calls will differ from the contract's. */
export function strictInput(
  input: SchemaObject,
  { contract, tag }: ShownTool,
  rules: StrictRules,
  report: Report,
): { schema: SchemaObject; undo?: Undo } {
  const root = singleRoot(modernise(input), rules, report);
  const strict = renderStrict(root, rules, report, tag?.key);
  const { schema, optional, encoded } = strict;
  const aliases = rules.requiresAll ? parseAliases(contract.aliases) : [];
  reportToolLimits(schema, rules, report);
  if (optional.size + encoded.size + aliases.length === 0) return { schema };
  reportAmbiguity(strict, report);
  return { schema, undo: undoStrict(strict, aliases) };
}

function singleRoot(root: SchemaObject, rules: StrictRules, report: Report): SchemaObject {
  const node = flatten(root, root);
  if (unionKeywords(node).length === 0 || onlyConstrains(node, root)) return root;
  for (const name of rules.requiresAll ? partlyNullableFields(root) : []) {
    report(
      [name],
      `${rules.label} shows this union as one object, where null would be a value in one form and absence in another.`,
      "Move the union into a property of an object, or turn strict off.",
    );
  }
  return plainRoot(root, report);
}
