// Rewrites a whole conversation, for `upgradeConversation` and for `migrate`.
import type { Catalog } from "../../core/catalog.js";
import { own } from "../../core/json.js";
import { formatPath } from "../../core/path.js";
import { ToolpinError } from "../../core/toolpin-error.js";
import { suffixName } from "../resolve/names.js";
import { isDenied } from "./approvals.js";
import type { PinMoves } from "./destinations.js";
import { withChanges, type Change } from "./edits.js";
import { findInRecording } from "./find.js";
import { isBare, Pairing, type Exchange } from "./pairing.js";
import { failPending } from "./pending.js";
import { followNames } from "./tool-names.js";
import { CallReader, type RecordingOptions } from "./reader.js";
import { rewrite, type Reason } from "./rewrite.js";
import { throughRunStates } from "./run-state/index.js";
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

export type MessageMigration = Omit<RecordingOptions, "agent" | "pins"> & PinMoves;

/**
 * Takes the calls and results of the tools whose pins move up to their new pins. A pending call that
 * cannot go is answered with an error.
 */
export function migrateMessages<Messages extends object>(
  catalog: Catalog,
  messages: Messages,
  { from, to, readAs, ...options }: MessageMigration,
): MigratedMessages<Messages> {
  const olderName = (name: string): string => {
    const version = options.scheme === "plain" ? own(from, name) : undefined;
    return version === undefined ? name : suffixName(name, version);
  };
  return upgradeMessages(
    messages,
    new CallReader(catalog, options, { from, to, readAs }),
    olderName,
  );
}

/** With `olderName`, a pending call that is left is answered with an error, under that name. */
export function upgradeMessages<Messages extends object>(
  messages: Messages,
  reader: CallReader,
  olderName?: (name: string) => string,
): MigratedMessages<Messages> {
  if (typeof messages !== "object" || messages === null) {
    const message = "The conversation must be an array or an object. Parse it first if it is text.";
    throw new ToolpinError("invalid_options", message);
  }
  return throughRunStates(
    messages,
    (name) => reader.owns({ name, isForeign: false }),
    (conversation) => rewriteAll(conversation, reader, olderName),
  );
}

function rewriteAll<Messages extends object>(
  messages: Messages,
  reader: CallReader,
  olderName: ((name: string) => string) | undefined,
): MigratedMessages<Messages> {
  const left: LeftCall[] = [];
  const found = findInRecording(messages, reader.isTool);
  const names = followNames(found, reader);
  const edits: Change[] = names.edits;
  const stranded: Exchange<unknown>[] = [];
  let upgraded = 0;
  for (const exchange of new Pairing().add(found, undefined)) {
    const { call, answer } = exchange;
    if (!reader.owns(call)) continue;
    const change = rewrite(exchange, checkCall(reader, call, answer?.result), reader);
    edits.push(...change.call, ...change.result, ...change.approvals.map(({ edit }) => edit));
    if (change.reason !== undefined) {
      const { reason, message } = change;
      left.push({ path: formatPath(call.at), name: call.name, reason, message });
      if (isPending(exchange)) stranded.push(exchange);
    } else if (change.call.length + change.result.length > 0) {
      upgraded += 1;
    }
  }
  for (const { at, name, message } of names.left)
    left.push({ path: formatPath(at), name, reason: "unreadable", message });
  if (olderName !== undefined) edits.push(...failPending(messages, stranded, olderName));
  const changed = withChanges(messages, edits);
  // Whatever is written is in the conversation's own shape.
  return { messages: changed as Messages, upgraded, left };
}

/** A call that was denied will not run, and the framework answers it. */
function isPending({ call, answer, isMentioned, approvals }: Exchange<unknown>): boolean {
  return answer === undefined && !isMentioned && !isBare(call) && !isDenied(approvals);
}
