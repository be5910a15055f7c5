// A `fallback` block marks where a model declined and another took over.
import { isRecord } from "../../../core/json.js";

/** How many of a turn's blocks, from its start, were written by models that then declined. */
export function declinedLength(blocks: readonly unknown[]): number {
  return blocks.findLastIndex((block) => isRecord(block) && block.type === "fallback") + 1;
}

const NOT_SENT_BACK = new Set(["thinking", "redacted_thinking", "connector_text", "tool_use"]);

/** Leaves out the declined blocks that Anthropic refuses in a history. */
export function withoutDeclined<Block extends { type: string; id?: string; tool_use_id?: string }>(
  blocks: readonly Block[],
): Block[] {
  const declined = declinedLength(blocks);
  const answered = new Set(blocks.map((block) => block.tool_use_id));
  return blocks.filter(({ type, id }, index) => {
    if (index >= declined) return true;
    return type.endsWith("_tool_use") ? answered.has(id) : !NOT_SENT_BACK.has(type);
  });
}
