import type { SchemaObject } from "../../runtime/core/schema-types.js";

/** One version's input or output, with how messages name it. */
export type Edition = { label: string; root: SchemaObject };

/** What is wrong with one entry of `changes`. */
export class ChangeFault extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}
