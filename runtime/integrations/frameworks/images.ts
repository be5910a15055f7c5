import { contentAsText, mediaOf } from "../../providers/content.js";
import type { TextOrImage } from "../../providers/framework-traits.js";
import { replyBlocks, type Reply } from "../../providers/replies/reply.js";

/** What every provider that takes images in a result can read. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/webp"];

/** A reply as text and images, or undefined if it has no image and so can go as plain text. */
export function blocksWithImages(reply: Reply): TextOrImage[] | undefined {
  const blocks = replyBlocks(reply).map((block): TextOrImage => {
    const media = mediaOf(block);
    return media && IMAGE_TYPES.includes(media.mimeType)
      ? { type: "image", ...media }
      : { type: "text", text: contentAsText(block) };
  });
  return blocks.some(({ type }) => type === "image") ? blocks : undefined;
}
