// Joins the copies that one message holds of a call, so that they change together.
import { groupBy } from "../../core/lists.js";
import type { RepeatedCalls } from "../../providers/stored/index.js";
import type { RecordedCall } from "./find.js";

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
