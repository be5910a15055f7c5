// Answers the pending calls that a migration cannot rewrite, so that none runs as another version's.
import { failure } from "../../call/result.js";
import { isRecord } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import { PROVIDERS, toReply } from "../../providers/index.js";
import type { Change } from "./edits.js";
import type { Place, RecordedCall } from "./find.js";
import type { Exchange } from "./pairing.js";

const REPLY = toReply(
  failure("schema_migration_failed", {
    message: "The tool changed while this call was waiting, so the call was not run.",
    hint: "Nobody refused it. If it is still wanted, send it again in the form that is listed now.",
  }),
);

/** `olderName` is for a scheme in which nothing else says that a call is in an older version. */
export function failPending(
  root: unknown,
  exchanges: Exchange<unknown>[],
  olderName: (name: string) => string,
): Change[] {
  // A yes that stayed would run the call in spite of its answer.
  const approvals = exchanges.flatMap(({ approvals }) =>
    approvals.map(({ at }): Change => ({ at, remove: true })),
  );
  // A hand-written loop may give its last turn to `respond` again, answered or not. Frameworks do not.
  const renames: Change[] = [];
  const calls = exchanges.map(({ call }) => {
    const name = call.format === undefined ? call.name : olderName(call.name);
    if (name === call.name || call.writeFailures || call.failInPlace) return call;
    renames.push({ at: [...call.at, "name"], value: name });
    return { ...call, name };
  });
  const inPlace = calls.flatMap((call) => call.failInPlace?.(REPLY.text) ?? []);
  const placed = calls.flatMap((call) => {
    const gap = call.failInPlace ? undefined : gapAfter(root, call);
    return gap === undefined ? [] : [{ call, gap }];
  });
  const turns = [...groupBy(placed, ({ gap }) => JSON.stringify(gap)).values()];
  return [...approvals, ...renames, ...inPlace, ...turns.flatMap((turn) => answersTo(root, turn))];
}

function answersTo(root: unknown, turn: { call: RecordedCall; gap: Place }[]): Change[] {
  const [first] = turn;
  if (first === undefined) return [];
  const { call, gap } = first;
  const answers = turn.map(({ call }) => ({ call, reply: REPLY }));
  const messages: unknown[] =
    call.writeFailures?.(answers) ??
    (call.format === undefined ? [] : PROVIDERS[call.format].dialect.messages(answers));
  // Where a turn's results share one message, these join those that are there.
  const [message] = messages;
  const next = valueIn(root, gap);
  if (isRecord(message) && isRecord(next) && message.role === next.role) {
    for (const key of ["content", "parts"]) {
      const insert = message[key];
      if (Array.isArray(insert) && Array.isArray(next[key]))
        return [{ at: [...gap, key, 0], insert }];
    }
  }
  return [{ at: gap, insert: messages }];
}

/** The place just after the call's turn, if that stands in a list of messages. */
function gapAfter(root: unknown, call: RecordedCall): Place | undefined {
  const outwards = call.at.map((_, index) => call.at.slice(0, call.at.length - index));
  const message =
    call.messageAt ?? outwards.find((at) => valueIn(root, [...at, "role"]) !== undefined);
  const at = message ?? call.at;
  const index = at.at(-1);
  if (typeof index !== "number") return undefined;
  const typeAt = (position: number): unknown =>
    valueIn(root, [...at.slice(0, -1), position, "type"]);
  if (message === undefined && typeAt(index) !== "function_call") return undefined;
  let end = index + 1;
  // With no message around them, the calls of a turn are items that follow one another.
  if (message === undefined) while (typeAt(end) === "function_call") end += 1;
  return [...at.slice(0, -1), end];
}

function valueIn(root: unknown, at: Place): unknown {
  return at.reduce<unknown>(
    (value, key) =>
      typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined,
    root,
  );
}
