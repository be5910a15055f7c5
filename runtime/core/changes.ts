// What an author declares of a step, in `changes` and `impact`.
import type { Json } from "./json.js";

/** How much a step disturbs callers of the version before it. */
export type Impact = "additive" | "behavioural" | "breaking";

type Side = "input" | "output";

/** Intent that no comparison of schemas can know. Made by `renamed` and its siblings. */
export type Change =
  | { kind: "renamed"; side: Side; from: string; to: string; alias: boolean }
  | { kind: "backfilled"; side: Side; path: string; value: Json }
  | { kind: "renamedValues"; side: Side; path: string; values: Record<string, Json> }
  | { kind: "dropped"; side: "input"; path: string; ignore: boolean; as?: Json }
  | { kind: "converted"; side: Side; path: string }
  | { kind: "sameMeaning"; side: Side; path: string };

/**
 * The field at `from` in the previous version is the field at `to` in this one. With `alias`, this
 * one version accepts and describes both names.
 */
export function renamed(
  from: string,
  to: string,
  options: { alias?: boolean; side?: Side } = {},
): Change {
  return {
    kind: "renamed",
    side: options.side ?? "input",
    from,
    to,
    alias: options.alias ?? false,
  };
}

/**
 * Older calls that lack `path` get `value`, and their result carries a warning. On the output side,
 * older callers get `value` for a field that this version no longer returns.
 */
export function backfilled(path: string, value: Json, options: { side?: Side } = {}): Change {
  return { kind: "backfilled", side: options.side ?? "input", path, value };
}

/** Maps the previous version's values at `path` to this version's: `{ urgent: "high" }`. */
export function renamedValues(
  path: string,
  values: Record<string, Json>,
  options: { side?: Side } = {},
): Change {
  return { kind: "renamedValues", side: options.side ?? "input", path, values };
}

/**
 * The field is gone. An older call that supplies it is refused or, with `ignore`, only warned.
 *
 * `as` is the value that the newer handler behaves as, and the only one that passes. A call that
 * omits the field counts as sending its old default. `as` is needed unless that default is `false`,
 * `null` or empty.
 *
 * @example
 * dropped("dry_run", { as: false }); // The tool now always runs for real.
 */
export function dropped(path: string, options: { ignore?: boolean; as?: Json } = {}): Change {
  const { ignore = false, as } = options;
  return { kind: "dropped", side: "input", path, ignore, ...(as !== undefined && { as }) };
}

/**
 * The value at `path` keeps its type and changes its meaning. The step is breaking, and its adapter
 * gets a todo for this field.
 *
 * @example
 * changes: [renamed("amount", "amount_cents"), converted("amount_cents")];
 */
export function converted(path: string, options: { side?: Side } = {}): Change {
  return { kind: "converted", side: options.side ?? "input", path };
}

/**
 * Answers a todo that asks whether the value at `path` has changed its meaning: it has not. The path
 * `""` stands for the whole of the arguments, or of the result.
 *
 * @example
 * sameMeaning("limit"); // Leaving it out always meant 10, which is now its default.
 */
export function sameMeaning(path: string, options: { side?: Side } = {}): Change {
  return { kind: "sameMeaning", side: options.side ?? "input", path };
}
