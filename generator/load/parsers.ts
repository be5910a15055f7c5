import { outlineOf, type Outlined } from "../../runtime/core/outline.js";
import { isStandardSchema } from "../../runtime/core/parser.js";
import type { ParserPlan, SchemaSource } from "../project/model.js";

/** `declared` is the version just as tool.ts has it, since the runtime will look at the same object. */
export function planParser(
  source: SchemaSource | undefined,
  declared: Outlined,
): ParserPlan | undefined {
  if (!source?.parsesInput) return undefined;
  const library = isStandardSchema(declared.input) ? "standard" : "typebox";
  return { library, outline: outlineOf(declared) };
}
