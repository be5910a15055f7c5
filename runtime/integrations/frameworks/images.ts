import { contentAsText, mediaOf, type Content } from "../../providers/content.js";
import { replyBlocks, type Reply } from "../../providers/replies/reply.js";

/** What every provider that takes images in a result can read. */
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/webp"];

type Block = Extract<Content, { type: "text" | "image" }>;

/** A reply as text and images, or undefined if it has no image and so can go as plain text. */
export function blocksWithImages(reply: Reply): Block[] | undefined {
  const blocks = replyBlocks(reply).map((block): Block => {
    const media = mediaOf(block);
    return media && IMAGE_TYPES.includes(media.mimeType)
      ? { type: "image", ...media }
      : { type: "text", text: contentAsText(block) };
  });
  return blocks.some(({ type }) => type === "image") ? blocks : undefined;
}
