// Registered, because `instanceof` fails when a process holds two copies of toolpin.
const RICH: unique symbol = Symbol.for("toolpin.content");

/** One of MCP's content blocks. `data` and `blob` are base64. */
export type Content =
  | { type: "text"; text: string }
  | { type: "image"; data: string; mimeType: string }
  | { type: "audio"; data: string; mimeType: string }
  | { type: "resource_link"; uri: string; name: string; description?: string; mimeType?: string }
  | {
      type: "resource";
      resource: { uri: string; mimeType?: string } & ({ text: string } | { blob: string });
    };

/** What `withContent` makes. */
export type WithContent<Result> = {
  readonly [RICH]: true;
  readonly result: Result;
  readonly content: readonly Content[];
};

/**
 * In a handler: returns images or resources beside the result. The result is checked and converted
 * for older callers as usual; the content is passed on. Give `undefined` to return content alone.
 *
 * @example
 * const chart = (base64: string) =>
 *   withContent({ points: 12 }, [{ type: "image", mimeType: "image/png", data: base64 }]);
 */
export function withContent<Result>(
  result: Result,
  content: readonly Content[],
): WithContent<Result> {
  return { [RICH]: true, result, content };
}

export function hasContent(returned: unknown): returned is WithContent<unknown> {
  return typeof returned === "object" && returned !== null && RICH in returned;
}

/** A block for a provider that cannot take it as it is. Says so when something is left out. */
export function contentAsText(block: Content): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "resource_link":
      return `Resource ${block.name} at ${block.uri}${block.description ? `: ${block.description}` : ""}`;
    case "resource":
      return "text" in block.resource
        ? `Resource ${block.resource.uri}:\n${block.resource.text}`
        : notShown(`the resource ${block.resource.uri}`);
    default:
      return notShown(`${block.mimeType} content`);
  }
}

function notShown(what: string): string {
  return `[The tool also returned ${what}, which cannot be shown here.]`;
}

type Media = { mimeType: string; data: string };

/** The bytes of an image, a sound or a binary resource. */
export function mediaOf(block: Content): Media | undefined {
  if (block.type === "image" || block.type === "audio") {
    return { mimeType: block.mimeType.toLowerCase(), data: block.data };
  }
  if (block.type !== "resource" || !("blob" in block.resource)) return undefined;
  return { mimeType: block.resource.mimeType?.toLowerCase() ?? "", data: block.resource.blob };
}
