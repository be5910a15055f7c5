import type { UntaggedCalls } from "./catalog.js";
import type { Change, Impact } from "./changes.js";
import type { ToolMetadata } from "./metadata.js";

export type VersionDefinition<Input = object> = {
  /** What the model reads about the tool. */
  description?: string | undefined;
  /** The arguments, as a schema of an object: TypeBox, Zod 4, plain JSON or Standard JSON Schema. */
  input: Input;
  output?: object | undefined;
  /** What the step from the previous version means. */
  changes?: readonly Change[] | undefined;
  /** Valid calls. They become fixtures; the model sees them only with `showExamples`. */
  examples?: readonly unknown[] | undefined;
  /** Shows `examples` to the model. Publishing then freezes them, as it does the description. */
  showExamples?: boolean | undefined;
  /** Raises this version's label. `"breaking"` also leaves a todo for the arguments and the result. */
  impact?: Impact | undefined;
  /**
   * Under the `stable` scheme, settles a call with no tag and no run that fits both this version and
   * the untagged major, with different meanings: it is read as `"older"`, or `"refused"`.
   */
  untagged?: UntaggedCalls | undefined;
  /** Asks for an editable adapter where gen could write the whole of it. */
  adapter?: "custom" | undefined;
  /** Other tools, each at a version, that the adapter into this version may send a call on to. */
  splitsInto?: Readonly<Record<string, number>> | undefined;
  /** The older names of aliased fields that this version no longer accepts. */
  withdrawnAliases?: readonly string[] | undefined;
  /** Serves the schemas exactly as written: objects stay open and nothing is normalised. */
  verbatim?: boolean;
};

export type ToolDefinition = ToolMetadata & {
  name: string;
  /** Consecutive whole numbers, from 1 or from the oldest that is not pruned. */
  versions: Readonly<Record<number, VersionDefinition>>;
  /** The versions that a call under the bare name means. */
  unversioned?: readonly number[];
  /** Continues this tool's chain in another tool, through one more adapter. */
  replacedBy?: { tool: string; version: number } & Pick<
    VersionDefinition,
    "changes" | "adapter" | "splitsInto"
  >;
  /** Takes the tool off the lists. It needs no handler, and its calls are answered with this text. */
  removed?: string;
};

/** A tool that declares only what it is now. Its history is its published files. */
export type ShortToolDefinition<Input = object> = Omit<ToolDefinition, "versions"> &
  Omit<VersionDefinition<Input>, "untagged"> & {
    /** As in a version. By number, it settles the calls of a major that is already published. */
    untagged?: UntaggedCalls | Readonly<Record<number, UntaggedCalls>> | undefined;
    /** A new id applies a key again after a published step has used it: `{ impact: "cents" }`. */
    ids?: { impact?: string; untagged?: string; adapter?: string; splitsInto?: string } | undefined;
  };

/** A `ToolDefinition` that keeps the type of each version's input, for generated code to read. */
export type VersionedToolDefinition<Inputs> = Omit<ToolDefinition, "versions"> & {
  versions: {
    readonly [Key in keyof Inputs]: Key extends number | `${number}`
      ? VersionDefinition<Inputs[Key]>
      : never;
  };
};

/**
 * Declares a tool and its history. Default-export it from `definitions/<tool>/tool.ts`.
 *
 * @example
 * export default defineTool({
 *   name: "search",
 *   versions: {
 *     1: { description: "Search the docs.", input: Type.Object({ q: Type.String() }) },
 *     2: {
 *       description: "Search the docs.",
 *       input: Type.Object({ query: Type.String() }),
 *       changes: [renamed("q", "query")],
 *     },
 *   },
 * });
 */
export function defineTool<Inputs extends Record<keyof Inputs, object>>(
  tool: VersionedToolDefinition<Inputs>,
): VersionedToolDefinition<Inputs>;
/**
 * Declares a tool in the short form: its newest version alone. The older versions are read from its
 * published files. Default-export it from `definitions/<tool>/tool.ts`.
 *
 * @example
 * export default defineTool({
 *   name: "search",
 *   description: "Search the docs.",
 *   input: Type.Object({ query: Type.String() }),
 *   changes: [renamed("q", "query")],
 * });
 */
export function defineTool<Input extends object>(
  tool: ShortToolDefinition<Input>,
): ShortToolDefinition<Input>;
export function defineTool(tool: object): object {
  return tool;
}

/**
 * Declares each agent's tools and versions. Default-export it from `definitions/agents.ts`. gen
 * checks the pins; pass the generated `Pins` type to have the editor check them too.
 *
 * @example
 * export default defineAgents<Pins>({ support: { search_docs: 2, create_ticket: 2 } });
 */
export function defineAgents<Pins extends object = Record<string, number>>(
  agents: Record<string, NoInfer<Pins>>,
): Record<string, Pins> {
  return agents;
}
