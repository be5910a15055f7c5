import type { SchemaObject } from "../../core/schema-types.js";
import { modernise } from "../../schema/modernise.js";
import { unionKeywords } from "../../schema/view/index.js";
import { parseAliases } from "../schema/aliases.js";
import { flatten } from "../schema/frozen.js";
import { onlyConstrains, partlyNullableFields, plainRoot } from "../schema/root.js";
import type { ShownTool, Undo } from "../tool-list.js";
import type { Report } from "../unsupported.js";
import { discriminatorsIn } from "./contract.js";
import { reportToolLimits } from "./limits.js";
import { renderStrict } from "./render.js";
import type { StrictRules } from "./rules.js";
import type { StrictSchema } from "./strict-schema.js";
import { reportAmbiguity, undoStrict } from "./undo.js";

/** An input under a provider's strict rules, with an `undo` if its calls will differ from the contract's. */
export function strictInput(
  input: SchemaObject,
  { contract, tag }: ShownTool,
  rules: StrictRules,
  report: Report,
): { schema: SchemaObject; strict: StrictSchema; undo?: Undo } {
  const written = modernise(input);
  const node = flatten(written, written);
  const isUnion = unionKeywords(node).length > 0 && !onlyConstrains(node, written);
  const partlyNullable = isUnion && rules.requiresAll ? partlyNullableFields(written) : [];
  const aliases = rules.requiresAll ? parseAliases(contract.aliases) : [];
  for (const name of rules.hasNullMarker ? [] : partlyNullable) {
    report(
      [name],
      `${rules.label} shows this union as one object, where null would be a value in one form and absence in another.`,
      "Move the union into a property of an object, or turn strict off.",
    );
  }
  const omitted = [...partlyNullable, ...aliases.flatMap(({ name, older }) => [name, older])];
  const strict = renderStrict(isUnion ? plainRoot(written, report) : written, rules, report, {
    tagKey: tag?.key,
    discriminators: rules.requiresDiscriminators ? discriminatorsIn(written) : new Set(),
    omitted: new Set(rules.hasNullMarker ? omitted : []),
  });
  const { schema, optional, encoded } = strict;
  reportToolLimits(schema, rules, report);
  if (optional.size + encoded.size + aliases.length === 0) return { schema, strict };
  reportAmbiguity(strict, report);
  return { schema, strict, undo: undoStrict(strict, rules.hasNullMarker ? [] : aliases) };
}
