import type { Contract, Tag } from "../core/catalog.js";
import type { Json, JsonObject } from "../core/json.js";
import type { Limits } from "../core/limits.js";
import type { ToolMetadata } from "../core/metadata.js";
import type { Path } from "../core/path.js";

/** One version of a tool, as a run offers it. */
export type ShownTool = ToolMetadata & {
  /** On the wire. */
  name: string;
  tool: string;
  version: number;
  contract: Contract;
  /** The argument that its calls carry to say which version they are in, if any. */
  tag?: Tag | undefined;
};

export type ObjectSchema = JsonObject & {
  type: "object";
  properties?: Record<string, JsonObject>;
  required?: string[];
};

/** Turns parsed arguments, as the rendered schema asks for them, into what the contract expects. */
export type Undo = (args: Json, limits?: Limits, onUnread?: OnUnread) => Json;

/** Hears of a string that should hold an object and is left as text, with what parsing it threw. */
export type OnUnread = (path: Path, thrown: unknown) => void;

/** A tool whose input is ready for a provider. */
export type RenderedTool = {
  shown: ShownTool;
  description?: string;
  input: ObjectSchema;
  examples?: JsonObject[];
};
