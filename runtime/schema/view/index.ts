// The one reading of what a modern schema says at a place. `Shape` follows a value through a whole
// schema, and the functions answer for single schema objects.
export { acceptsNothing, conflicts, intersect, mergeKeywords } from "./intersect.js";
export { Matcher } from "./matcher.js";
export {
  fieldSchemas,
  fieldsOf,
  hasTypedRest,
  isClosed,
  isMap,
  restOf,
  schemaOfItem,
  schemasOfField,
} from "./members.js";
export { partsOf, possibleParts, schemasReaching, unionKeywords, visitFields } from "./parts.js";
export { shapeOf, type Default, type Shape } from "./shape.js";
export { impliedType, possibleTypes, typeOf, typesOf } from "./types.js";
export { findUndeclared, type Undeclared } from "./undeclared.js";
export { Union } from "./union.js";
