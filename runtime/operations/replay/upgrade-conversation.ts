import type { Catalog } from "../../core/catalog.js";
import { CallReader, type RecordingOptions } from "../../toolbox/conversation/reader.js";
import { upgradeMessages, type LeftCall } from "../../toolbox/conversation/upgrade.js";

export type { RecordingOptions };

export type UpgradedConversation<Conversation> = {
  /** Shares every unchanged part with the one that was given. */
  conversation: Conversation;
  /** How many calls were rewritten. */
  upgraded: number;
  /** The calls to these tools that stay in their versions, with their results. */
  left: LeftCall[];
};

/**
 * Rewrites the calls and results of a stored conversation, or of any value that holds some, into
 * the newest versions. No handler runs, and `conversation` is not changed.
 *
 * @example
 * const { conversation, left } = upgradeConversation(catalog, messages, { agent: "support" });
 */
export function upgradeConversation<Conversation extends object>(
  catalog: Catalog,
  conversation: Conversation,
  options: RecordingOptions = {},
): UpgradedConversation<Conversation> {
  const { messages, ...counts } = upgradeMessages(conversation, new CallReader(catalog, options));
  return { conversation: messages, ...counts };
}
