// What `import` and `replay` need of every provider.
import { PROVIDERS } from "../formats/index.js";
import type { ListShape } from "./list-shape.js";
import type { MessageReader } from "./messages.js";

export type { ListShape } from "./list-shape.js";
export { callIn, hasArguments, resultIn } from "./messages.js";
export type { Body, Fields, MessageReader, Place, RecordedResult, StoredCall } from "./messages.js";

export function listShapes(): ListShape[] {
  return Object.values(PROVIDERS).map(({ listShape }) => listShape);
}

export function messageReaders(): MessageReader[] {
  return Object.values(PROVIDERS).map(({ messageReader }) => messageReader);
}
