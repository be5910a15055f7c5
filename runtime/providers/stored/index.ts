// The terms in which a provider tells `import` and `replay` how to read what is stored in its format.
export type { ListShape } from "./list-shape.js";
export { callIn, hasArguments, resultIn } from "./messages.js";
export type { Body, Fields, MessageReader, Place, RecordedResult, StoredCall } from "./messages.js";
