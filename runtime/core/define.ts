import type { Json, JsonObject } from "./json.js";

/** How much a step disturbs callers of the version before it. */
export type Impact = "additive" | "behavioural" | "breaking";

type Side = "input" | "output";

/** Intent that no comparison of schemas can know. Made by `renamed` and its siblings. */
export type Change =
  | { kind: "renamed"; side: Side; from: string; to: string; alias: boolean }
  | { kind: "backfilled"; side: Side; path: string; value: Json }
  | { kind: "renamedValues"; side: Side; path: string; values: Record<string, Json> }
  | { kind: "dropped"; side: "input"; path: string; ignore: boolean };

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
  /** Raises this version's label. `"breaking"` also asks for a hand-written adapter. */
  impact?: Impact | undefined;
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

/** The field is gone. An older call that supplies it is refused or, with `ignore`, only warned. */
export function dropped(path: string, options: { ignore?: boolean } = {}): Change {
  return { kind: "dropped", side: "input", path, ignore: options.ignore ?? false };
}
