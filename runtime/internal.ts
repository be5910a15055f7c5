// For generated code only. gen and the runtime move together, so nothing here is public.
export type { SendTo, SentOn } from "./call/chain/split.js";
export type { Catalog, CompiledVersion, ToolEntry } from "./core/catalog.js";
export { libraryParser, type InputOf, type OutputOf } from "./core/parser.js";
export {
  allOf,
  anyOf,
  byTag,
  containsBetween,
  hasFields,
  hasItems,
  isListed,
  oneOf,
  otherFieldsFit,
  otherItemsFit,
  remembered,
  thenForget,
} from "./schema/checks.js";
export {
  compilePattern,
  fitsFormat,
  hasUniqueItems,
  isMultipleOf,
  textLength,
} from "./schema/primitives.js";
export { openToolbox } from "./toolbox/toolbox.js";
