// Makes one version of a tool: from its published file, from tool.ts, or from both.
import type { Contract, VersionId } from "../../runtime/core/catalog.js";
import type { VersionDefinition } from "../../runtime/core/define.js";
import { canonicalJson, sameJson, type Json } from "../../runtime/core/json.js";
import { modernise } from "../../runtime/schema/modernise.js";
import type { Version } from "../project/model.js";
import type { Line, PublishedEntry, PublishedVersion } from "../project/published-file.js";
import { contractHash } from "../support/hash.js";
import type { Problem } from "../support/problem.js";
import { draftContract, findWithdrawalProblems, republishedContract } from "./aliases.js";
import { editedProblem } from "./contract-edits.js";
import type { ReadContract } from "./contract.js";
import { findExampleProblems, writtenExamples } from "./examples.js";
import { planParser } from "./parsers.js";
import { sharedLines } from "./shared-changes.js";
import { linesOf, SpentLines, type Schemas } from "./spent-lines.js";

/** What all the versions of one tool share. */
export type ToolContext = {
  tool: string;
  typeName: string;
  file: string;
  /** The tool's published files, oldest first. */
  history: PublishedEntry[];
  savedCalls: (number: number) => Json[];
};

/** A version as tool.ts has it, with its schemas read. */
export type Written = ReadContract & {
  contract: Contract;
  definition: VersionDefinition;
};

export type Built = { version: Version; problems: Problem[] };

export function modernSchemas(contract: Contract): Schemas {
  return {
    // Arguments are always an object, also where a verbatim schema does not say so.
    input: { ...modernise(contract.input), type: "object" },
    output: contract.output && modernise(contract.output),
  };
}

export function versionIds(byTool: VersionDefinition["splitsInto"]): VersionId[] | undefined {
  return byTool && Object.entries(byTool).map(([tool, version]) => ({ tool, version }));
}

/** The oldest version has no step into it, whatever its file recorded before a prune. */
export function leftOutVersion(
  context: ToolContext,
  published: PublishedVersion,
  isOldest: boolean,
): Version {
  const { version: number, contract, hash, fixtures } = published;
  const step = isOldest ? {} : (published.step ?? {});
  return {
    tool: context.tool,
    typeName: context.typeName,
    number,
    contract,
    hash,
    ...modernSchemas(contract),
    published,
    changes: step.changes ?? [],
    sharedChanges: step.shared_changes,
    examples: fixtures.calls
      .filter(({ name }) => name.startsWith("example #"))
      .map(({ value }) => value),
    savedCalls: context.savedCalls(number),
    declaredImpact: step.impact,
    untagged: step.untagged,
    customAdapter: step.adapter === "custom",
    splitsInto: step.splits_into,
    ids: step.ids,
    verbatim: true,
    leftOut: true,
  };
}

type DeclaredFields = Omit<Version, "contract" | "hash" | "input" | "changes">;

function declaredFields(
  context: ToolContext,
  number: number,
  { definition, source }: Written,
): DeclaredFields {
  const { impact, untagged, adapter, splitsInto, verbatim = false } = definition;
  return {
    tool: context.tool,
    typeName: context.typeName,
    number,
    examples: writtenExamples(definition),
    savedCalls: context.savedCalls(number),
    declaredImpact: impact,
    untagged,
    customAdapter: adapter === "custom",
    splitsInto: versionIds(splitsInto),
    verbatim,
    source,
    parser: planParser(source, definition),
  };
}

export function draftVersion(
  context: ToolContext,
  number: number,
  written: Written,
  previous: Version | undefined,
): Built {
  const { file, history } = context;
  const { changes: own = [], impact, withdrawnAliases: withdrawn } = written.definition;
  const schemas = modernSchemas(written.contract);
  const unpublished = previous?.published ? [] : (previous?.changes ?? []);
  const spent = new SpentLines(history, [...unpublished, ...(previous?.spent ?? [])]);
  const { exported } = written;
  const shared = sharedLines({
    file,
    number,
    exported,
    older: previous,
    newer: schemas,
    own,
    spent,
  });
  const step = { changes: [...own, ...shared.applied], impact, withdrawn };
  const contract = draftContract(written.contract, previous?.contract, step);
  const version: Version = {
    ...declaredFields(context, number, written),
    contract,
    hash: contractHash(contract),
    ...schemas,
    changes: step.changes,
    ...(shared.applied.length > 0 && { sharedChanges: shared.applied.length }),
    ...(shared.idle.length > 0 && { spent: shared.idle }),
  };
  const withdrawals = findWithdrawalProblems(file, number, step, history, previous?.contract);
  return { version, problems: [...shared.problems, ...withdrawals] };
}

/** A published version that tool.ts declares under its number. */
export function declaredVersion(
  context: ToolContext,
  published: PublishedVersion,
  written: Written,
  { isOldest, isNewest }: { isOldest: boolean; isNewest: boolean },
): Built {
  const { version: number, contract, hash, step = {} } = published;
  const { changes: declared = [], withdrawnAliases: withdrawn } = written.definition;
  const recorded = step.changes ?? [];
  const shared = recorded.slice(recorded.length - (step.shared_changes ?? 0));
  const own = declared.filter((change) => !shared.some((one) => sameJson(one, change)));
  const said = republishedContract(written.contract, published, {
    changes: [...own, ...shared],
    withdrawn,
  });
  const version: Version = {
    ...declaredFields(context, number, written),
    contract,
    hash,
    ...modernSchemas(contract),
    published,
    pendingEdit: contractHash(said) === hash ? undefined : said,
    changes: isOldest ? own : [...own, ...shared],
    sharedChanges: isOldest ? undefined : step.shared_changes,
    ids: step.ids,
  };
  const { file, history } = context;
  if (version.pendingEdit !== undefined)
    return { version, problems: [editedProblem(version, version.pendingEdit, file)] };
  const problems = findExampleProblems(version, file);
  if (!isNewest) return { version, problems };

  const [{ exported }, spent] = [written, new SpentLines(history, own)];
  const since = sharedLines({
    file,
    number,
    exported,
    older: version,
    newer: version,
    own: [],
    spent,
  });
  if (since.applied.length > 0) version.pendingChanges = since.applied;
  return { version: withSpent(version, since.idle), problems: [...problems, ...since.problems] };
}

/** The published version with the lines that stand in the source and are not those of its own step. */
export function withSpent(version: Version, lines: Line[]): Version {
  const own = new Set(linesOf(version.published?.step).map(canonicalJson));
  const spent = lines.filter((line) => !own.has(canonicalJson(line)));
  return spent.length === 0 ? version : { ...version, spent };
}
