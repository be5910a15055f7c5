// Rewrites a whole conversation, for `upgradeConversation` and for `migrate`.
import type { Catalog, VersionId } from "../../core/catalog.js";
import { formatPath } from "../../core/path.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { withEdits, type Edit } from "./edits.js";
import { findInRecording } from "./find.js";
import { Pairing } from "./pairing.js";
import { CallReader, type RecordingOptions } from "./reader.js";
import { rewrite, type Reason } from "./rewrite.js";
import { checkCall } from "./verdict.js";

/** A call that stays in its version, with its result. */
export type LeftCall = { path: string; name: string; reason: Reason; message: string };

export type MigratedMessages<Messages> = {
  /** Shares every unchanged part with the messages that were given. */
  messages: Messages;
  /** How many calls were rewritten. */
  upgraded: number;
  left: LeftCall[];
};

export type MessageMigration = Omit<RecordingOptions, "agent" | "pins"> & {
  /** The checkpoint's pins, which give each stored call its version. */
  from: Readonly<Record<string, number>>;
  /** Where each pin that moves goes, by its tool's old name. Other tools' calls are not touched. */
  to: Readonly<Record<string, VersionId>>;
};

/** Takes the calls and results of the tools whose pins move up to their new pins. */
export function migrateMessages<Messages extends object>(
  catalog: Catalog,
  messages: Messages,
  { from, to, ...options }: MessageMigration,
): MigratedMessages<Messages> {
  return upgradeMessages(messages, new CallReader(catalog, options, { from, to }));
}

export function upgradeMessages<Messages extends object>(
  messages: Messages,
  reader: CallReader,
): MigratedMessages<Messages> {
  if (typeof messages !== "object" || messages === null) {
    const message = "The conversation must be an array or an object. Parse it first if it is text.";
    throw new ToolpinError("invalid_options", message);
  }
  const left: LeftCall[] = [];
  const edits: Edit[] = [];
  let upgraded = 0;
  for (const exchange of new Pairing().add(findInRecording(messages), undefined)) {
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
  return { messages: withEdits(messages, edits) as Messages, upgraded, left };
}
