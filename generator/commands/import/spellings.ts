// The keys of a tool list, in every provider's spelling.
import { PROVIDERS } from "../../../runtime/providers/index.js";
import type { ListShape } from "../../../runtime/providers/stored/index.js";

export const SHAPES: readonly ListShape[] = Object.values(PROVIDERS).map(
  ({ listShape }) => listShape,
);

function all(keysOf: (shape: ListShape) => readonly string[] | undefined): string[] {
  return [...new Set(SHAPES.flatMap((shape) => keysOf(shape) ?? []))];
}

export const ENVELOPES = all((shape) => shape.envelopes);
export const LISTS = ["tools", ...all((shape) => shape.lists)];
export const CURSORS = all((shape) => shape.cursors);
export const GROUPS = all((shape) => shape.groups);
export const MARKERS = all((shape) => shape.markers);
export const WRAPPERS = all((shape) => shape.wrappers);
export const INPUT_KEYS = [...all((shape) => shape.inputKeys), "parameters"];
export const OUTPUT_KEYS = all((shape) => shape.outputKeys);
export const SCHEMA_WRAPPERS = all((shape) => shape.schemaWrappers);
