// What an author declares of a step, in `changes` and `impact`.
import type { Json } from "./json.js";

/** How much a step disturbs callers of the version before it. */
export type Impact = "additive" | "behavioural" | "breaking";

type Side = "input" | "output";

type Repeatable = {
  /** Tells this line from an equal one that a published step has used, so that it applies again. */
  id?: string;
};

function identified(change: Change, { id }: Repeatable): Change {
  return id === undefined ? change : { ...change, id };
}

/** Intent that no comparison of schemas can know. Made by `renamed` and its siblings. */
export type Change = Repeatable &
  (
    | { kind: "renamed"; side: Side; from: string; to: string; alias: boolean }
    | { kind: "backfilled"; side: Side; path: string; value: Json }
    | { kind: "renamedValues"; side: Side; path: string; values: Record<string, Json> }
    | { kind: "dropped"; side: "input"; path: string; ignore: boolean; as?: Json }
    | { kind: "converted"; side: Side; path: string }
    | { kind: "returned"; side: "input"; path: string }
    | { kind: "reused"; side: Side; path: string }
    | { kind: "sameMeaning"; side: Side; path: string }
  );

/**
 * The field at `from` in the previous version is the field at `to` in this one. With `alias`, both
 * names are accepted and described, until a breaking step or until `withdrawnAliases` names the old
 * one.
 *
 * @example
 * renamed("body", "details"); // An older call's { body: "Hi" } becomes { details: "Hi" }.
 * renamed("id", "ticket_id", { side: "output" }); // Older callers still get `id`.
 */
export function renamed(
  from: string,
  to: string,
  options: { alias?: boolean; side?: Side } & Repeatable = {},
): Change {
  return identified(
    {
      kind: "renamed",
      side: options.side ?? "input",
      from,
      to,
      alias: options.alias ?? false,
    },
    options,
  );
}

/**
 * Older calls that lack `path` get `value`, and their result carries a warning. On the output side,
 * older callers get `value` for a field that this version no longer returns.
 *
 * @example
 * backfilled("priority", "medium"); // An older call's {} becomes { priority: "medium" }.
 */
export function backfilled(
  path: string,
  value: Json,
  options: { side?: Side } & Repeatable = {},
): Change {
  return identified({ kind: "backfilled", side: options.side ?? "input", path, value }, options);
}

/**
 * Maps the previous version's values at `path` to this version's.
 *
 * @example
 * renamedValues("priority", { urgent: "high" }); // An older call's "urgent" becomes "high".
 */
export function renamedValues(
  path: string,
  values: Record<string, Json>,
  options: { side?: Side } & Repeatable = {},
): Change {
  return identified(
    { kind: "renamedValues", side: options.side ?? "input", path, values },
    options,
  );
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
export function dropped(
  path: string,
  options: { ignore?: boolean; as?: Json } & Repeatable = {},
): Change {
  const { ignore = false, as } = options;
  return identified(
    { kind: "dropped", side: "input", path, ignore, ...(as !== undefined && { as }) },
    options,
  );
}

/**
 * The value at `path` keeps its type and changes its meaning. The step is breaking, and its adapter
 * gets a todo for this field.
 *
 * @example
 * const changes = [renamed("amount", "amount_cents"), converted("amount_cents")];
 */
export function converted(path: string, options: { side?: Side } & Repeatable = {}): Change {
  return identified({ kind: "converted", side: options.side ?? "input", path }, options);
}

/**
 * Answers a todo that asks whether the value at `path` has changed its meaning: it has not. The path
 * `""` stands for the whole of the arguments, or of the result.
 *
 * @example
 * sameMeaning("limit"); // Leaving it out always meant 10, which is now its default.
 */
export function sameMeaning(path: string, options: { side?: Side } & Repeatable = {}): Change {
  return identified({ kind: "sameMeaning", side: options.side ?? "input", path }, options);
}

/**
 * The argument at `path` is the same one that an earlier version dropped. An older call's value is
 * carried across the versions that lack it.
 *
 * @example
 * returned("cc"); // v2 dropped `cc` and v3 has it again, so a v1 call's `cc` reaches v3.
 */
export function returned(path: string, options: Repeatable = {}): Change {
  return identified({ kind: "returned", side: "input", path }, options);
}

/**
 * The field at `path` only shares its name with one that an earlier version removed.
 *
 * @example
 * reused("owner"); // In v1 it was a person, and here it is a team.
 */
export function reused(path: string, options: { side?: Side } & Repeatable = {}): Change {
  return identified({ kind: "reused", side: options.side ?? "input", path }, options);
}
