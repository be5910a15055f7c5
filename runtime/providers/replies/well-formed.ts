// One malformed part fails the whole of the next request and, once it is in the history, all later ones.
import type { Content } from "../content.js";

/** `JSON.stringify` escapes a surrogate only if it is half of a pair, as in text cut by `slice`. */
const ESCAPES = /\\(?:ud[89a-f][\da-f]{2}|\\)/g;

/** JSON text for a value that `requireSendable` has passed. */
export function wellFormedJson(value: unknown): string {
  const text: string | undefined = JSON.stringify(value);
  if (text === undefined) throw new TypeError(`A ${typeof value} cannot be sent as JSON.`);
  if (!text.includes("\\ud")) return text;
  return text.replace(ESCAPES, (escape) => (escape === "\\\\" ? escape : "\ufffd"));
}

/** Throws for a block that is not one of MCP's, and for bytes that are not base64. */
export function wellFormedBlock(given: Content): Content {
  const block: Content = JSON.parse(wellFormedJson(given));
  switch (block.type) {
    case "text":
      return requireText(block, "text");
    case "image":
    case "audio":
      return { ...requireText(block, "data", "mimeType"), data: plainBase64(block.data) };
    case "resource_link":
      return requireText(block, "uri", "name");
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return { ...block, resource: requireText(resource, "uri", "text") };
      const blob = plainBase64(requireText(resource, "uri", "blob").blob);
      return { ...block, resource: { ...resource, blob } };
    }
    default:
      throw new TypeError(`withContent has no block of type ${JSON.stringify(given.type)}.`);
  }
}

function requireText<Part>(part: Part, ...fields: (keyof Part & string)[]): Part {
  const missing = fields.find((field) => typeof part[field] !== "string");
  if (missing === undefined) return part;
  throw new TypeError(`A block given to withContent needs "${missing}" as a string.`);
}

/** Padded, and without the line breaks that many encoders add. */
function plainBase64(data: string): string {
  return btoa(atob(data));
}
