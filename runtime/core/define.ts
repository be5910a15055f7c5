import type { UntaggedCalls } from "./catalog.js";
import type { Json, JsonObject } from "./json.js";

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

export type VersionDefinition = {
  /** What the model reads about the tool. */
  description?: string | undefined;
  /** The arguments, as a TypeBox or plain JSON schema of an object. */
  input: object;
  output?: object | undefined;
  /** What the step from the previous version means. */
  changes?: readonly Change[] | undefined;
  /** Valid calls. They become fixtures; the model does not see them. */
  examples?: readonly unknown[] | undefined;
  /** Raises this version's label. `"breaking"` also leaves a todo for the arguments and the result. */
  impact?: Impact | undefined;
  /**
   * Under the `stable` scheme, settles a call with no tag and no run that fits both this version and
   * the untagged major, with different meanings: it is read as `"older"`, or `"refused"`.
   */
  untagged?: UntaggedCalls | undefined;
  /** Asks for an editable adapter where gen could write the whole of it. */
  adapter?: "custom" | undefined;
  /** Serves the schemas exactly as written: objects stay open and nothing is normalised. */
  verbatim?: boolean;
};

export type ToolDefinition = {
  name: string;
  /** Consecutive whole numbers, from 1 or from the oldest that is not pruned. */
  versions: Readonly<Record<number, VersionDefinition>>;
  /** `title`, `annotations` and `_meta` are sent over MCP and are never frozen. */
  title?: string;
  annotations?: JsonObject;
  _meta?: JsonObject;
  /** The versions that a call under the bare name means. */
  unversioned?: readonly number[];
  /** Continues this tool's chain in another tool, through one more adapter. */
  replacedBy?: { tool: string; version: number } & Pick<VersionDefinition, "changes" | "adapter">;
};

/** Declares a tool and its history. Default-export it from `definitions/<tool>/tool.ts`. */
export function defineTool(tool: ToolDefinition): ToolDefinition {
  return tool;
}

/**
 * Declares each agent's tools and versions. Default-export it from `definitions/agents.ts`. gen
 * checks the pins; pass the generated `Pins` type to have the editor check them too.
 */
export function defineAgents<Pins extends object = Record<string, number>>(
  agents: Record<string, NoInfer<Pins>>,
): Record<string, Pins> {
  return agents;
}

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
