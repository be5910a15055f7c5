// What the generator uses of this folder.
export {
  defaultVersion,
  effectiveRow,
  isServed,
  offersOf,
  type EffectiveRow,
  type RoutedTool,
} from "./resolve.js";
export {
  mergeRouting,
  parseRouting,
  type RoutingRow,
  type RoutingTable,
  type Status,
} from "./table.js";
export { unmatchedFault, unmatchedRows } from "./unmatched.js";
