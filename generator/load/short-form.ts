// A short definition says what a tool is now: its newest published version, or a draft of the next.
import type { UntaggedCalls } from "../../runtime/core/catalog.js";
import type { ShortToolDefinition, VersionDefinition } from "../../runtime/core/define.js";
import { canonicalJson, sameJson } from "../../runtime/core/json.js";
import { compareContracts } from "../analysis/diff/compare.js";
import { declaredStep } from "../project/declarations.js";
import type { Version } from "../project/model.js";
import { isTombstone, type Line, type PublishedVersion } from "../project/published-file.js";
import type { Problem } from "../support/problem.js";
import { aliasesBegunBy } from "./aliases.js";
import { readContract } from "./contract.js";
import { findExampleProblems } from "./examples.js";
import { planParser } from "./parsers.js";
import {
  alteredProblem,
  anyFieldDiffers,
  changesAgain,
  isRepeatedIn,
  linesOf,
  SpentLines,
  spentProblem,
} from "./spent-lines.js";
import {
  draftVersion,
  leftOutVersion,
  versionIds,
  withSpent,
  type ToolContext,
} from "./version.js";

/** There are no `versions` if the schemas could not be read. */
export function shortVersions(
  context: ToolContext,
  definition: ShortToolDefinition,
): { versions?: Version[]; problems: Problem[] } {
  const { file, history } = context;
  const files = history.filter((entry): entry is PublishedVersion => !isTombstone(entry));
  const published = files.map((entry, index) => leftOutVersion(context, entry, index === 0));
  const newest = published.at(-1);
  const next = (history.at(-1)?.version ?? 0) + 1;

  // The oldest file may have format 1, where only its contract shows an alias's rename.
  const aliased = files[0]?.naming === undefined ? (files[0]?.contract.aliases ?? []) : [];
  const { changes = [] } = definition;
  const spent = new SpentLines(
    history,
    changes.filter((one) => aliased.some((alias) => sameJson([alias], aliasesBegunBy([one])))),
  );
  const lines = linesOf({
    ...definition,
    changes: [...changes],
    untagged: undefined,
    splits_into: versionIds(definition.splitsInto),
  });
  const stale = lines.filter((line) => spent.has(line));
  const unspent = withoutLines(definition, stale);

  const read = readContract(unspent, file, newest?.number ?? next, newest?.published);
  // A draft is held to limits that a published version is not.
  const problemsAsDraft = (): Problem[] =>
    readContract({ ...unspent }, file, next, newest?.published).problems;
  if (read.contract === undefined) {
    const problems = problemsAsDraft();
    return { problems: problems.length > 0 ? problems : read.problems };
  }
  const built = draftVersion(
    context,
    next,
    { ...read, contract: read.contract, definition: unspent },
    newest,
  );
  const { version: draft, problems } = built;
  const standing = [...stale, ...(draft.spent ?? [])];
  const isUnchanged =
    draft.hash === newest?.hash &&
    draft.changes.length === 0 &&
    !draft.declaredImpact &&
    !draft.splitsInto;

  let current: Version;
  if (newest !== undefined && isUnchanged) {
    const { examples, source, verbatim } = draft;
    const customAdapter = newest.customAdapter || (draft.customAdapter && published.length > 1);
    current = withSpent(
      { ...newest, examples, source, verbatim, customAdapter, leftOut: false },
      standing,
    );
    if (customAdapter !== newest.customAdapter)
      current.ids = idsOf(definition, ["adapter"], newest);
    published.pop();
  } else {
    const refused = newest === undefined ? [] : problemsAsDraft();
    if (refused.length > 0) return { problems: refused };
    const fresh = linesOf(declaredStep(draft)).flatMap((line) => ("key" in line ? line.key : []));
    current = {
      ...draft,
      ids: idsOf(definition, fresh),
      positions: changes.flatMap((change, index) => (stale.includes(change) ? [] : index)),
      // Even an empty list says something: that the spent lines were deleted.
      ...((standing.length > 0 || !spent.isEmpty) && { spent: standing }),
    };
  }

  // The runtime sees the spent lines too.
  current.parser = planParser(current.source, definition);

  for (const [index, line] of lines.entries()) {
    const reason =
      stale.includes(line) && doubtAbout(line, lines.slice(0, index), spent, newest, current);
    const at = "key" in line ? [line.key] : ["changes", index];
    if (reason) problems.push(spentProblem(line, reason, file, at));
  }
  for (const [index, change] of changes.entries()) {
    const altered = !stale.includes(change) && spent.alteredInto(change, changes);
    if (altered && newest && !changesAgain(change, newest, current))
      problems.push(alteredProblem(change, altered, file, ["changes", index]));
  }
  if (history.length === 0 && changes.length > 0) {
    problems.push({
      code: "change-unmatched",
      file,
      at: ["changes"],
      message: `${context.tool} has no published version, so its changes match nothing.`,
      remedy: "Remove them. They describe an edit of a published tool.",
    });
  }
  const versions = withSplitsMoved([...published, current], definition, stale);
  problems.push(
    ...findExampleProblems(current, file),
    ...settleUntagged(versions, definition, context),
  );
  return { versions, problems };
}

const stripped = new WeakMap<ShortToolDefinition, VersionDefinition>();

/** Always one object for one definition, since what is read of a definition is kept by it. */
function withoutLines(definition: ShortToolDefinition, stale: Line[]): VersionDefinition {
  const unspent: VersionDefinition = {
    ...definition,
    changes: definition.changes?.filter((change) => !stale.includes(change)),
    untagged: undefined,
  };
  for (const line of stale) if ("key" in line) unspent[line.key] = undefined;
  const known = Object.assign(stripped.get(definition) ?? {}, unspent);
  stripped.set(definition, known);
  return known;
}

function idsOf(
  { ids = {} }: ShortToolDefinition,
  keys: string[],
  version?: Version,
): Version["ids"] {
  const given = Object.entries(ids).filter(([key, id]) => keys.includes(key) && id !== undefined);
  return given.length === 0 ? version?.ids : { ...version?.ids, ...Object.fromEntries(given) };
}

/** Why a spent line may be meant for the next step. */
function doubtAbout(
  line: Line,
  earlier: Line[],
  spent: SpentLines,
  newest: Version | undefined,
  current: Version,
): string | undefined {
  if (spent.hasReturned(line)) return "it is here again after it was deleted";
  if (earlier.some((other) => canonicalJson(other) === canonicalJson(line)))
    return "it is here twice";
  if (newest === undefined || current.published !== undefined) return undefined;
  if ("kind" in line) {
    if (isRepeatedIn(current.changes, line)) return undefined;
    const renames = current.changes.flatMap((one) =>
      one.kind === "renamed" && one.side === line.side ? one : [],
    );
    const renamedTo =
      line.kind === "renamed" ? undefined : renames.find(({ from }) => from === line.path)?.to;
    const isAgain = renamedTo !== undefined || changesAgain(line, newest, current);
    return isAgain ? "its field changes again" : undefined;
  }
  const isOfMeaning = line.key === "impact" && line.value === "breaking";
  return isOfMeaning && anyFieldDiffers(newest, current) ? "a field changes again" : undefined;
}

/** A spent `splitsInto` that names later versions moves its step on to them, so that the earlier can be pruned. */
function withSplitsMoved(
  versions: Version[],
  definition: ShortToolDefinition,
  stale: Line[],
): Version[] {
  const line = stale.find((one) => "key" in one && one.key === "splitsInto");
  const holder = versions.findLast(({ published }) =>
    linesOf(published?.step).some((one) => sameJson(one, line)),
  );
  return versions.map((version) =>
    version === holder && version.splitsInto
      ? { ...version, splitsInto: versionIds(definition.splitsInto) }
      : version,
  );
}

/**
 * `untagged` belongs to the first version of a major. A new word is for the newest major; one that a
 * published step has answered with does not answer for another.
 */
function settleUntagged(
  versions: Version[],
  definition: ShortToolDefinition,
  { file, history }: ToolContext,
): Problem[] {
  const { untagged, ids } = definition;
  if (untagged === undefined) return [];
  let answers: [string, UntaggedCalls][];
  if (typeof untagged === "string") {
    const last = history.findLast(({ step }) => step?.untagged !== undefined)?.step;
    if (last?.untagged === untagged && last.ids?.untagged === ids?.untagged) return [];
    answers = [[String(newestMajor(versions)), untagged]];
  } else answers = Object.entries(untagged);

  return answers.flatMap(([key, answer]): Problem[] => {
    const version = versions.find(({ number }) => String(number) === key);
    if (version !== undefined) {
      // The oldest version has no step into it, so after a prune the answer is only left over.
      if (version === versions[0] && history.some(isTombstone)) return [];
      version.untagged = answer;
      version.ids = idsOf(definition, ["untagged"], version);
    }
    if (version !== undefined || history.some((entry) => String(entry.version) === key)) return [];
    const message = `untagged names v${key}, which does not exist.`;
    return [
      { code: "untagged-needless", file, at: ["untagged", key], message, remedy: "Remove it." },
    ];
  });
}

function newestMajor(versions: Version[]): number | undefined {
  const [newest, before] = [versions.at(-1), versions.at(-2)];
  if (newest === undefined || newest.published || before === undefined)
    return newest?.published?.major ?? newest?.number;
  const { impact } = compareContracts(before.contract, newest.contract, newest.changes);
  return [impact, newest.declaredImpact].includes("breaking")
    ? newest.number
    : before.published?.major;
}
