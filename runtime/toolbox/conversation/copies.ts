// Joins the copies that one message holds of a call, so that they change together.
import { Failed, readArguments, type ValidCall } from "../../call/index.js";
import { sameJson } from "../../core/json.js";
import { groupBy } from "../../core/lists.js";
import type { RepeatedCalls } from "../../providers/stored/index.js";
import type { Edit } from "./edits.js";
import type { RecordedCall } from "./find.js";
import type { CallReader } from "./reader.js";

/** `calls` were found in one message, whose fields are `depth` keys from the root. */
export function joinCopies(
  calls: RecordedCall[],
  depth: number,
  { mainKey, messageAt, writeFailures }: RepeatedCalls,
): RecordedCall[] {
  const lists = groupBy(calls, ({ at }) =>
    at
      .slice(depth)
      .filter((key) => typeof key === "string")
      .join(),
  );
  const joined: RecordedCall[] = [];
  const byKey = new Map<string, RecordedCall[]>();
  const inOrder = [...lists].toSorted(([a], [b]) => Number(b === mainKey) - Number(a === mainKey));
  for (const [, list] of inOrder) {
    // The second call with a key in this list is a copy of the second in the others.
    const counts = new Map<string, number>();
    const added: RecordedCall[] = [];
    for (const call of list) {
      const key = keysSought(call).find((each) => byKey.has(each)) ?? "";
      const count = counts.get(key) ?? 0;
      counts.set(key, count + 1);
      const main = byKey.get(key)?.[count];
      if (main === undefined) {
        added.push({ ...call, isInFramework: true, messageAt, writeFailures, copies: [] });
      } else {
        main.copies?.push(call);
        main.format ??= call.format;
      }
    }
    for (const main of added) {
      joined.push(main);
      for (const key of keysOffered(main)) {
        const known = byKey.get(key) ?? [];
        known.push(main);
        byKey.set(key, known);
      }
    }
  }
  return joined;
}

function keysOffered({ id, name }: RecordedCall): string[] {
  return [`name ${name}`, id === undefined ? `no id ${name}` : `id ${id}`];
}

function keysSought({ id, name }: RecordedCall): string[] {
  return id === undefined ? [`name ${name}`] : [`id ${id}`, `no id ${name}`];
}

/** The edits of a call and of each of its copies, or else why one of them has none. */
export function inEveryCopy(
  call: RecordedCall,
  reader: CallReader,
  validCall: ValidCall,
  editsOf: (copy: RecordedCall, validCall: ValidCall) => Edit[] | Failed,
): Edit[] | Failed {
  const edits = editsOf(call, validCall);
  if (edits instanceof Failed || edits.length === 0) return edits;
  const args = readArguments(call.arguments);
  for (const found of call.copies ?? []) {
    const copy = { ...found, format: call.format, isInFramework: true };
    const held = readArguments(copy.arguments);
    const isSame = sameJson(held, args);
    // A stream opens a block with no arguments, and some packages store it so. Only its name changes.
    const isBlank = copy.arguments === "" || (!isSame && sameJson(held, {}));
    const own = isSame || isBlank ? validCall : readAlike(copy, validCall, reader);
    if (own instanceof Failed) return own;
    const more = editsOf(isBlank ? { ...copy, arguments: call.arguments } : copy, own);
    if (more instanceof Failed) return more;
    edits.push(...more.filter(({ at }) => !isBlank || at.at(-1) !== copy.argumentsKey));
  }
  return edits;
}

/** A copy with other arguments, as after a person's edit, taken as far as the call itself. */
function readAlike(
  copy: RecordedCall,
  { from, at }: ValidCall,
  reader: CallReader,
): ValidCall | Failed {
  const accepted = reader.accept({ ...copy, schema_version: from.version });
  return accepted instanceof Failed || at === from
    ? accepted
    : reader.destinations.upgrade(accepted);
}
