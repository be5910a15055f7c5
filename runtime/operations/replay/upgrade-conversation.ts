import type { Catalog } from "../../core/catalog.js";
import { isRecord } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import { formatPath } from "../../core/path.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { findInRecording } from "./find.js";
import { Pairing } from "./pairing.js";
import { CallReader, type RecordingOptions } from "./reader.js";
import { rewrite, type Edit, type Reason } from "./rewrite.js";
import { checkCall } from "./verdict.js";

export type { RecordingOptions };

export type UpgradedConversation<Conversation> = {
  /** Shares every unchanged part with the one that was given. */
  conversation: Conversation;
  /** How many calls were rewritten. */
  upgraded: number;
  /** The calls to these tools that stay in their versions, with their results. */
  left: { path: string; name: string; reason: Reason; message: string }[];
};

/**
 * Rewrites the calls and results of a stored conversation, or of any value that holds some, into the
 * newest versions. No handler runs, and `conversation` is not changed.
 */
export function upgradeConversation<Conversation extends object>(
  catalog: Catalog,
  conversation: Conversation,
  options: RecordingOptions = {},
): UpgradedConversation<Conversation> {
  if (typeof conversation !== "object" || conversation === null) {
    const message = "The conversation must be an array or an object. Parse it first if it is text.";
    throw new ToolpinError("invalid_options", message);
  }
  const reader = new CallReader(catalog, options);
  const left: UpgradedConversation<Conversation>["left"] = [];
  const edits: Edit[] = [];
  let upgraded = 0;
  for (const exchange of new Pairing().add(findInRecording(conversation), undefined)) {
    const { call, answer } = exchange;
    if (!reader.owns(call)) continue;
    const change = rewrite(exchange, checkCall(reader, call, answer?.result), reader);
    edits.push(...change.call, ...change.result);
    if (change.reason !== undefined) {
      const { reason, message } = change;
      left.push({ path: formatPath(call.at), name: call.name, reason, message });
    } else if (change.call.length + change.result.length > 0) {
      upgraded += 1;
    }
  }
  // Only names, arguments and results change, and no provider's type is narrower than those.
  return { conversation: withEdits(conversation, edits, 0) as Conversation, upgraded, left };
}

/** `edits` all lie at or below `value`, which is `depth` keys from the root. */
function withEdits(value: unknown, edits: Edit[], depth: number): unknown {
  const [first] = edits;
  if (first === undefined) return value;
  if (first.at.length === depth) return first.value;
  const byKey = groupBy<Edit, unknown>(edits, ({ at }) => at[depth]);
  const edited = (child: unknown, key: unknown): unknown =>
    withEdits(child, byKey.get(key) ?? [], depth + 1);
  if (Array.isArray(value)) return value.map(edited);
  const fields = isRecord(value) ? value : {};
  const changed = [...byKey.keys()].map((key) => [key, edited(fields[String(key)], key)]);
  return { ...fields, ...Object.fromEntries(changed) };
}
