// The types of a run's tools, from which the AI SDK infers those of calls, results and UI parts.
import type { Tool } from "ai";
import type { ProjectTypes } from "../../core/catalog.js";
import type { ToolResult } from "../../toolbox/types.js";

export type Served = Extract<ToolResult, { ok: true }>;
export type RunTool = Tool<unknown, Served>;

/**
 * A project's tools by every name that a run or a stored message may have for them: `pay`, which may
 * be in any version, and `pay_v2`, which may be in version 2 or a later one. One run has only some.
 *
 * @example
 * type Message = UIMessage<unknown, UIDataTypes, InferUITools<RunTools<Project>>>;
 */
export type RunTools<P extends ProjectTypes> = [keyof P["versions"]] extends [never]
  ? Record<string, RunTool>
  : { [Entry in Entries<P["versions"]> as Entry["name"]]: Entry["tool"] };

type Entries<Tools> = {
  [Name in keyof Tools & string]:
    | { name: Name; tool: ToolIn<Name, Tools[Name]> }
    | Suffixed<Name, Tools[Name], keyof Tools, Exclude<UpTo<keyof Tools[Name]>, 0>>;
}[keyof Tools & string];

/** A major keeps its number when its first version is pruned. A tool may itself be called `pay_v2`. */
type Suffixed<Name extends string, Versions, Taken, First> = First extends number
  ? `${Name}_v${First}` extends Taken
    ? never
    : { name: `${Name}_v${First}`; tool: ToolIn<Name, Omit<Versions, Below<First>>> }
  : never;

type UpTo<Version> = Version extends number ? Version | Below<Version> : never;

type Below<Limit, Counted extends number[] = []> = Counted["length"] extends Limit
  ? Counted[number]
  : Below<Limit, [...Counted, Counted["length"]]>;

type ToolIn<Name, Versions> = Tool<InputIn<Versions[keyof Versions]>, OutputIn<Name, Versions>>;

type InputIn<Version> = Version extends { input: infer Input }
  ? AsSent<Input> & ("schema_version" extends keyof Input ? unknown : { schema_version?: number })
  : unknown;

/** In a strict run, the model sends `null` for a field that it leaves out. */
type AsSent<Value> = Value extends object
  ? { [Key in keyof Value]: AsSent<Value[Key]> | (undefined extends Value[Key] ? null : never) }
  : Value;

type OutputIn<Name, Versions> = {
  [Version in keyof Versions]: Omit<Served, "tool" | "schema_version" | "result"> & {
    tool: Name;
    schema_version: Version;
    result: Versions[Version] extends { result: infer Result } ? Result : unknown;
  };
}[keyof Versions];
