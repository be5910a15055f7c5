import { canonicalJson, compareText } from "../../../runtime/core/json.js";
import type { Schema } from "../../../runtime/core/schema-types.js";
import { mapSubschemas, withoutKeywords } from "../../../runtime/schema/walk.js";
import type { Version } from "../../project/model.js";

/** Any other keyword counts as a difference, even one that asserts nothing, such as `default`. */
const WORDING = ["description", "title", "examples", "$comment"];

/** Whether only the words of two neighbouring versions differ, and the step declares no new meaning. */
export function onlyRewords(from: Version | undefined, to: Version | undefined): boolean {
  if (from === undefined || to === undefined) return false;
  const declaresChange =
    to.changes.some(({ kind }) => kind !== "sameMeaning") ||
    (to.declaredImpact ?? "additive") !== "additive" ||
    to.customAdapter ||
    (to.splitsInto ?? []).length > 0;
  return !declaresChange && substanceOf(from) === substanceOf(to);
}

function substanceOf({ input, output, contract }: Version): string {
  return canonicalJson([unworded(input), unworded(output ?? true), contract.aliases ?? []]);
}

function unworded(schema: Schema): Schema {
  if (typeof schema === "boolean") return schema;
  const node = mapSubschemas(withoutKeywords(schema, ...WORDING), unworded);
  return { ...node, required: (node.required ?? []).toSorted(compareText) };
}
