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
import type { Change, Impact } from "../../runtime/core/define.js";
import type { Json, JsonObject } from "../../runtime/core/json.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import type { PublishedTombstone, PublishedVersion } from "./published-file.js";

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
};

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
  changes: Change[];
  examples: Json[];
  /** Recorded calls that `replay --save` kept as fixtures. */
  savedCalls: Json[];
  declaredImpact?: Impact;
  untagged?: UntaggedCalls;
  customAdapter: boolean;
  verbatim: boolean;
  published?: PublishedVersion;
  /** What tool.ts says now, where that is visibly not what was published. */
  pendingEdit?: Contract;
};

export type Tool = {
  name: string;
  /** The folder's own name, under both `definitions/` and `generated/`. */
  folder: string;
  /** The path of tool.ts, which no longer exists once every version is pruned. */
  file: string;
  title?: string;
  annotations?: JsonObject;
  _meta?: JsonObject;
  unversioned: number[];
  /** The argument that says which major a call is in, under the `stable` scheme. */
  tagKey: TagKey;
  replacedBy?: VersionId & { changes: Change[]; customAdapter: boolean };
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
  /** The keys in tool.ts under which the step is declared: `["versions", 2]` or `["replacedBy"]`. */
  at: (string | number)[];
};
