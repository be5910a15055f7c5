// What the generator uses of this folder.
export { Claim, requireOwnStore } from "./ownership.js";
export type { RoutingChange } from "./records.js";
export { bucketOf, LONGEST_GRACE, type Span, type Store } from "./store.js";
