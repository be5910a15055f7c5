import type { JsonObject } from "./json.js";

export type Icon = { src: string; mimeType?: string; sizes?: string[]; theme?: "light" | "dark" };

/** What MCP lists of a tool beside its contract. It holds for every version, and is never frozen. */
export type ToolMetadata = {
  title?: string;
  annotations?: JsonObject;
  /** Whether a call may or must run as a task: `{ taskSupport: "optional" }`. */
  execution?: JsonObject;
  icons?: Icon[];
  _meta?: JsonObject;
};

export const METADATA_KEYS = ["title", "annotations", "execution", "icons", "_meta"] as const;

/** Only the keys that are set. */
export function metadataOf(tool: ToolMetadata): ToolMetadata {
  const { title, annotations, execution, icons, _meta } = tool;
  return {
    ...(title !== undefined && { title }),
    ...(annotations && { annotations }),
    ...(execution && { execution }),
    ...(icons && { icons }),
    ...(_meta && { _meta }),
  };
}
