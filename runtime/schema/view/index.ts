export { Matcher } from "./matcher.js";
export { branchListsOf, partsOf, possibleTypes, reaches, typeOf } from "./parts.js";
export { givesDefault, shapeOf, type Default, type Shape } from "./shape.js";
export { findUndeclared, type Undeclared } from "./undeclared.js";
export { unevaluatedFaults } from "./unevaluated.js";
