// The contract between generated code and the runtime.
import type { Json, JsonObject } from "./json.js";
import type { ToolMetadata } from "./metadata.js";
import type { Parser } from "./parser.js";
import type { SchemaObject } from "./schema-types.js";

/** Raised whenever generated code from an earlier release would be misread. */
export const CATALOG_FORMAT = 2;

export const SCHEMES = ["stable", "suffix", "tagged", "plain", "major"] as const;
export type Scheme = (typeof SCHEMES)[number];

/** The schemes whose callers a project can go on answering after it has moved to `stable`. */
export const FORMER_SCHEMES = ["suffix", "tagged", "major"] as const;
export type FormerScheme = (typeof FORMER_SCHEMES)[number];

/** The argument that says which major a call is in. The second is for a tool that has the first. */
export const TAG_KEYS = ["schema_version", "toolpin_version"] as const;
export type TagKey = (typeof TAG_KEYS)[number];

/** A required argument with one value: a major under `stable`, and a version under `tagged`. */
export type Tag = { key: TagKey; value: number };

/** What becomes of a call with no tag and no run that fits both the untagged major and this one. */
export type UntaggedCalls = "older" | "refused";

export const FORMATS = [
  "mcp",
  "openai-chat",
  "openai-responses",
  "anthropic",
  "gemini",
  "gemini-interactions",
  "bedrock",
] as const;
export type Format = (typeof FORMATS)[number];

export type VersionId = { tool: string; version: number };

/** A field's path in the older version and in the newer one. */
export type Rename = { from: string; to: string };

/** All that a model can see of one version. Publishing freezes it. */
export type Contract = {
  description?: string;
  /** As served: normalised or, for a verbatim version, in whichever dialect it came. */
  input: SchemaObject;
  output?: SchemaObject;
  /** Older names that this version accepts too. `input` has only the new name, a sibling of the old. */
  aliases?: Rename[];
  /** Valid calls to show the model, without a tag. Present only with `showExamples`, and never empty. */
  examples?: JsonObject[];
};

export type CompiledVersion = {
  /** Of the contract; the order of keywords and of `required` does not count. */
  hash: string;
  /** A `Contract` as JSON text, so that only the versions in use are ever parsed. */
  contract: string;
  acceptsInput(value: unknown): boolean;
  acceptsOutput?(value: unknown): boolean;
};

/** The way from one version to the next, or into the tool that replaces it. */
export type Step = {
  /**
   * Gets the older version's arguments, valid and with defaults filled in. Must not change them.
   * Only a step with `branches` is given `sendTo`.
   */
  upgrade(this: void, args: unknown, sendTo?: unknown): unknown;
  /** Where else `upgrade` may send a call. The step's other fields are about the calls that it does not. */
  branches?: Branch[];
  /** gen wrote `upgrade`, so it makes plain JSON of plain JSON. A person's is looked over for that. */
  derived?: boolean;
  /** Present where the output changed. `args` is what `upgrade` was given. */
  downgrade?(this: void, result: unknown, args: unknown): unknown;
  /** Input fields that the step renames or moves. */
  renames?: Rename[];
  /** Input fields, by their newer path, that get a value which the caller did not send. */
  backfills?: { path: string; value: Json }[];
  /** Input fields, by their older path, that the step leaves out without refusing the call. */
  ignores?: string[];
  /** Input fields, by their older path, that a call is refused for sending. */
  drops?: Drop[];
  /** For a person's adapter: the input values that are renamed, by their field's older path. */
  values?: ValueRenames[];
  /** For a person's adapter: older input paths whose value changes its meaning. */
  converts?: string[];
  /** For a person's adapter: the step declares a change of meaning, and does not say of which value. */
  changesMeaning?: boolean;
  /** For stored results: the adapter's own way up. Without it, `output` says what changed. */
  upgradeResult?(result: unknown, args: unknown): unknown;
  output?: OutputChanges;
  /** Fields that the step removes, and that a later version declares again. */
  returningArguments?: ReturningArgument[];
  returningResults?: ReturningResult[];
};

/** The way from a step that splits into another tool, and back for that tool's results. */
export type Branch = VersionId & Pick<Step, "downgrade" | "upgradeResult">;

/** The field at `from` in the older version is at `to` again, `after` so many more steps. */
type Returning = Rename & { after: number };

export type ReturningArgument = Returning & {
  /** The one value that passed the step. Absent where the field can no longer take it. */
  value?: Json;
  /** The default or backfill that the field would get in its place. */
  standIn?: Json;
  /** It is declared `returned`: the step is given `value`, and the caller's own is carried across. */
  carried?: boolean;
};

export type ReturningResult = Returning & {
  /** Paths within the value, to fields that the older version does not allow. */
  without?: string[];
  /** The downgrade makes up a value for it. */
  backfilled?: boolean;
};

/** One value may still pass: the declared `as`, or else the field's `default` if that is empty. */
export type Drop = { path: string; as?: Json; default?: Json };

export type ValueRenames = { path: string; pairs: [from: Json, to: Json][] };

/** From the older version's result to the newer's. Paths are the older version's, but for `converts`. */
export type OutputChanges = {
  renames?: Rename[];
  values?: ValueRenames[];
  drops?: string[];
  backfills?: { path: string; value: Json }[];
  converts?: string[];
};

export type VersionEntry = {
  version: number;
  /** The latest version, up to this one, that began with a breaking step; at least 1. */
  major: number;
  /** Declared on the version that begins a major. */
  untagged?: UntaggedCalls;
  /** It differs from the version before in wording alone, and every call and result means the same. */
  reworded?: boolean;
  compiled: CompiledVersion;
  /** Runs just before a handler of this version, where its input is in a schema library. */
  parser?: Parser;
  /** Absent only on the newest version of a tool that nothing replaces. */
  next?: Step;
};

/** A pruned version. Its number and names stay reserved. A removed tool's have no `replacedBy`. */
export type Tombstone = {
  version: number;
  major: number;
  /** Of the contract that it had. */
  hash?: string;
  replacedBy?: VersionId;
  /** The other tools that the step out of this version sent some calls to. */
  splitsInto?: string[];
};

export type ToolEntry = ToolMetadata & {
  name: string;
  /** Proved not to overlap. May name a pruned version. */
  unversioned?: number[];
  /** Fixed at the tool's first break. Absent means `schema_version`. */
  tagKey?: TagKey;
  replacedBy?: VersionId;
  /** The tool is not listed, and its calls are answered with this text. */
  removed?: string;
  tombstones?: Tombstone[];
  /** Oldest first, with no gaps. Empty when every version is pruned. */
  versions: VersionEntry[];
};

/** Whose rows a store holds. `stated` is true for the "project" setting, false for the package's name. */
export type ProjectIdentity = { name: string; stated: boolean };

export type Catalog = {
  catalogFormat: number;
  project?: ProjectIdentity;
  /** The project's defaults for `start`. */
  scheme: Scheme;
  /** Under `stable`, calls with no run may also be spelt as this scheme listed them. */
  formerScheme?: FormerScheme;
  format: Format;
  strict: boolean;
  /** Sorted by name. */
  tools: ToolEntry[];
  agents: Record<string, Record<string, number>>;
  /** The committed routing table, as written. */
  routing: JsonObject;
};

/** What generated code tells the type checker about a project. It has no value at run time. */
export type ProjectTypes = {
  format: Format;
  agent: string;
  /** Each tool's version numbers, all optional. */
  pins: object;
  /** By tool and version: `{ input, args, result }`, where `args` is `input` with its defaults. */
  versions: object;
  /** `{ args, result }` for the newest version of each tool that needs a handler. */
  newest: object;
};
