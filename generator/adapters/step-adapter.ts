import type {
  Drop,
  OutputChanges,
  Rename,
  ReturningArgument,
  ReturningResult,
  ValueRenames,
  VersionId,
} from "../../runtime/core/catalog.js";
import type { Json } from "../../runtime/core/json.js";
import type { SuiteQuestion } from "../../runtime/operations/fixtures/index.js";
import type { Files } from "../support/files.js";
import type { Problem } from "../support/problem.js";

/** A named export of a module, by its path from the project root. */
export type Export = { file: string; name: string };

/** A decision that is still open, at a line of the adapter's `file`. */
export type Todo = { message: string; line: number };

/** How results come back from a tool that a step sends calls on to. */
export type BranchAdapter = VersionId & Pick<Ownership, "downgrade" | "upgradeResult">;

/** Who adapts a step, and where the code is. */
export type Ownership = {
  /** A `stub` is at the user's path but unedited, so gen keeps it up to date. */
  owner: "generated" | "stub" | "user";
  file: string;
  upgrade: Export;
  /** Present where a result must be converted on its way back. */
  downgrade?: Export;
  /** Present where the user's adapter takes stored results up. */
  upgradeResult?: Export;
  /** Present where the step splits. */
  branches?: BranchAdapter[];
  todos: Todo[];
  /** The todos that only the fixtures can show a hand-written adapter to have settled. */
  questions?: SuiteQuestion[];
};

/** How one step is adapted. Plain JSON. The runtime's `Step` explains what the changes mean. */
export type StepAdapter = Ownership & {
  renames: Rename[];
  backfills: { path: string; value: Json }[];
  ignores: string[];
  drops: Drop[];
  values: ValueRenames[];
  converts: string[];
  changesMeaning: boolean;
  /** Input paths whose value should arrive unchanged. */
  carries: Rename[];
  output?: OutputChanges;
  returningArguments: ReturningArgument[];
  returningResults: ReturningResult[];
};

export type AdapterPlan = {
  generated: Files;
  /** Only those to create or refresh. */
  stubs: Files;
  /** One for each of the tool's steps, in order. */
  adapters: StepAdapter[];
  /** Files in the tool's adapters/ folder that are named for a step which does not exist. */
  orphans: string[];
  problems: Problem[];
  warnings: Problem[];
};
