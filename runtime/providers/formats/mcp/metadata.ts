// The official clients refuse a whole list for one annotation or icon of the wrong type.
import { isRecord, type Json, type JsonObject } from "../../../core/json.js";
import { metadataOf, type Icon, type ToolMetadata } from "../../../core/metadata.js";

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];
const TASK_SUPPORT: Json[] = ["forbidden", "optional", "required"];

/** A value that no client can read is left out. A missing hint is read as the less safe tool. */
export function metadataForClients(
  tool: Omit<ToolMetadata, "icons"> & { icons?: unknown[] },
): ToolMetadata {
  const { annotations, execution, icons } = tool;
  return metadataOf({
    ...tool,
    annotations: annotations && keeping(annotations, isAnnotation),
    execution:
      execution &&
      keeping(execution, (key, value) => key !== "taskSupport" || TASK_SUPPORT.includes(value)),
    icons: icons?.flatMap(readIcon),
  });
}

function keeping(object: JsonObject, isKept: (key: string, value: Json) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key, value]) => isKept(key, value)));
}

function isAnnotation(key: string, value: Json): boolean {
  if (key === "title") return typeof value === "string";
  return !HINTS.includes(key) || typeof value === "boolean";
}

function readIcon(icon: unknown): Icon[] {
  if (!isRecord(icon) || typeof icon.src !== "string") return [];
  const { src, mimeType, theme } = icon;
  // Drafts of the specification had the sizes in one string, as HTML does.
  const sizes = typeof icon.sizes === "string" ? icon.sizes.match(/\S+/g) : icon.sizes;
  return [
    {
      src,
      ...(typeof mimeType === "string" && { mimeType }),
      ...(Array.isArray(sizes) && { sizes: sizes.filter((size) => typeof size === "string") }),
      ...((theme === "light" || theme === "dark") && { theme }),
    },
  ];
}
