// A project as the generator sees it: loaded, checked and free of TypeBox.
import type {
  Contract,
  Format,
  FormerScheme,
  ProjectIdentity,
  Scheme,
  TagKey,
  UntaggedCalls,
  VersionId,
} from "../../runtime/core/catalog.js";
import type { Change, Impact } from "../../runtime/core/changes.js";
import type { Json, JsonObject } from "../../runtime/core/json.js";
import type { ToolMetadata } from "../../runtime/core/metadata.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { Line, PublishedTombstone, StepIds, PublishedVersion } from "./published-file.js";

/** Every path in the generator is relative to `root` and uses `/`. */
export type Config = {
  root: string;
  project: ProjectIdentity;
  definitions: string;
  generated: string;
  scheme: Scheme;
  formerScheme?: FormerScheme;
  format: Format;
  strict: boolean;
  prompts: PromptSettings;
};

/** The prompts, skills and allow-lists that `check` reads. */
export type PromptSettings = {
  globs: string[];
  /** What hosts call this project's server. With none, a tool's name counts under any server. */
  servers: string[];
  /** By file, the old names that it holds on purpose. */
  exceptions: Record<string, string[]>;
};

/** How a version's schemas were written. */
export type SchemaSource = {
  /** The library must parse a call, since its schema may say more than its JSON does. */
  parsesInput: boolean;
  /** What the version's published file keeps of it. */
  recorded?: JsonObject;
};

/** How generated code has a version's schema library parse a call. */
export type ParserPlan = { library: "standard" | "typebox"; outline: string[] };

export type Version = {
  tool: string;
  /** The tool's name in generated types: `CreateTicket`. */
  typeName: string;
  number: number;
  /** From the frozen file once the version is published. */
  contract: Contract;
  hash: string;
  /** The contract's schemas in modern form. */
  input: SchemaObject;
  output?: SchemaObject;
  /** Those that tool.ts gives this version, then those of shared schemas. */
  changes: Change[];
  /** How many of `changes`, at its end, come from shared schemas. */
  sharedChanges?: number;
  /** The lines that stand in the source and do not apply to this version's step. */
  spent?: Line[];
  /** In a short tool.ts, the index under `changes` of each of this step's own lines. */
  positions?: number[];
  ids?: StepIds;
  examples: Json[];
  /** Recorded calls that `replay --save` kept as fixtures. */
  savedCalls: Json[];
  declaredImpact?: Impact;
  untagged?: UntaggedCalls;
  customAdapter: boolean;
  /** Where the adapter into this version may send a call instead. */
  splitsInto?: VersionId[];
  /** Present where tool.ts writes a schema in a library other than TypeBox 0.34. */
  source?: SchemaSource;
  parser?: ParserPlan;
  verbatim: boolean;
  published?: PublishedVersion;
  /** What tool.ts says now, where that is visibly not what was published. */
  pendingEdit?: Contract;
  /** What a shared schema has declared since this version, the newest, was published. */
  pendingChanges?: Change[];
  /** Only its published file declares it. That is never so of a tool's newest version. */
  leftOut?: boolean;
};

export type Tool = ToolMetadata & {
  name: string;
  /** The folder's own name, under both `definitions/` and `generated/`. */
  folder: string;
  /** The path of tool.ts, which no longer exists once every version is pruned. */
  file: string;
  /** tool.ts declares only what the tool is now, with no `versions`. */
  short?: boolean;
  unversioned: number[];
  /** The argument that says which major a call is in, under the `stable` scheme. */
  tagKey: TagKey;
  replacedBy?: VersionId & { changes: Change[]; customAdapter: boolean; splitsInto?: VersionId[] };
  /** What a caller is told to do instead. */
  removed?: string;
  /** Oldest first, with no gaps. */
  versions: Version[];
  tombstones: PublishedTombstone[];
};

export type Project = {
  config: Config;
  /** Sorted by name. */
  tools: Tool[];
  agents: Record<string, Record<string, number>>;
  routing: JsonObject;
};

/** From a version to the next, or from a tool's newest version into its replacement. */
export type Step = {
  /** The tool that `from` belongs to. It holds the adapter. */
  tool: Tool;
  from: Version;
  to: Version;
  changes: Change[];
  /** The user asked to write the adapter, by `adapter: "custom"` or `impact: "breaking"`. */
  custom: boolean;
  splitsInto?: VersionId[];
  /** The keys in tool.ts under which the step is declared: `["versions", 2]` or `["replacedBy"]`. */
  at: (string | number)[];
};
