// Compares what tool.ts declares beside its contracts with what was published: here, and in a commit.
import type { VersionId } from "../../../runtime/core/catalog.js";
import { sameJson } from "../../../runtime/core/json.js";
import { groupBy } from "../../../runtime/core/lists.js";
import { findMovedBareName, type BareName } from "../../load/bare-name.js";
import { findStepEdits, leadsTo, redirected } from "../../load/step-edits.js";
import type { Plan } from "../../plan/plan.js";
import {
  historyOf,
  publishedOf,
  recordedNaming,
  recordsDeclarations,
  withDeclarations,
} from "../../project/declarations.js";
import type { Project, Tool } from "../../project/model.js";
import { generatedPath } from "../../project/names.js";
import { isTombstone, publishedPath, type PublishedEntry } from "../../project/published-file.js";
import { findTool } from "../../project/steps.js";
import { firstTagged, freeTagKey, untaggedMajors } from "../../project/tag.js";
import type { Findings, Problem } from "../../support/problem.js";
import { readCommitted } from "./git.js";
import { settingsAt, type History } from "./histories.js";
import { writtenUnversioned } from "./written-unversioned.js";

/** What gen lets pass: under a scheme other than `stable`, a moved bare name, and what is not recorded yet. */
export function checkDeclarations(project: Project, plan: Plan): Findings {
  return merged(
    project.tools.map((tool, index): Findings => {
      const { majors = [], problems: refused = [] } = plan.tools[index] ?? {};
      const recorded = recordedNaming(historyOf(tool)) ?? {};
      const { problems } = findMovedBareName(project.config, tool, majors, recorded);
      const isSound = problems.length + refused.length === 0;
      return { problems, warnings: isSound ? findUnrecorded(project, tool) : [] };
    }),
  );
}

function findUnrecorded(project: Project, tool: Tool): Problem[] {
  const published = publishedOf(tool);
  // A draft is reported as such, and publishing it records the rest.
  if (published.length < tool.versions.length || !recordsDeclarations(project, tool)) return [];
  if (sameJson(published, publishedOf(withDeclarations(project, tool)))) return [];
  return [
    {
      code: "declaration-unrecorded",
      file: tool.file,
      at: ["name"],
      message: `The published files of ${tool.name} do not yet record all that it declares, so a later edit of that could go unnoticed.`,
      remedy: `Run toolpin publish ${tool.name}.`,
    },
  ];
}

/**
 * What this branch has taken back since `commit`, the merge base. It reads tool.ts and not the
 * branch's own files, so the format of those does not matter.
 */
export function findUndoneDeclarations(
  project: Project,
  plan: Plan,
  commit: string,
  base: History,
  theirs: History,
): Findings {
  const { config } = project;
  const [atBase, atTip] = [byTool(base), byTool(theirs)];
  const wasStable = settingsAt(config.root, commit).scheme === "stable";
  const entries = readCommitted(config.root, commit, config.generated, (file) =>
    file.endsWith("/index.ts"),
  );
  const sources = readCommitted(config.root, commit, config.definitions, (file) =>
    file.endsWith("/tool.ts"),
  );
  return merged(
    project.tools.map((tool, index): Findings => {
      const history = atBase.get(tool.name) ?? [];
      const entry = entries.get(generatedPath(config, tool, "index.ts"));
      const before = bareNameAt(history, entry, sources.get(tool.file), wasStable);
      const bareName = findMovedBareName(config, tool, plan.tools[index]?.majors ?? [], before);
      // An edit that the ref has made too is not this branch's.
      const unshared = findEdits(project, tool, atTip.get(tool.name) ?? []);
      const edits = findEdits(project, tool, history).filter(({ at }) =>
        unshared.some((problem) => sameJson(problem.at, at)),
      );
      const key =
        wasStable && config.scheme === "stable" ? findMovedKey(tool, history, before) : [];
      return { ...bareName, problems: [...edits, ...bareName.problems, ...key] };
    }),
  );
}

function merged(all: Findings[]): Findings {
  return {
    problems: all.flatMap(({ problems }) => problems),
    warnings: all.flatMap(({ warnings }) => warnings),
  };
}

function byTool({ entries }: History): Map<string, PublishedEntry[]> {
  const all = [...entries.values()].map(({ entry }) => entry);
  return groupBy(
    all.toSorted((a, b) => a.version - b.version),
    ({ tool }) => tool,
  );
}

function findEdits(project: Project, tool: Tool, history: PublishedEntry[]): Problem[] {
  const target = replacementIn(history.at(-1));
  if (tool.versions.length === 0)
    return target ? findRedirectedTombstone(project, tool, target) : [];
  if (recordedNaming(history.slice(-1)) !== undefined) return findStepEdits(project, tool, history);
  const isRedirected = target && tool.replacedBy && !leadsTo(project, target, tool.replacedBy);
  return isRedirected ? [redirected(tool, target)] : [];
}

/** A file of format 1 has no `replacement`, but the record of that step names its end. */
function replacementIn(newest: PublishedEntry | undefined): VersionId | undefined {
  if (newest === undefined) return undefined;
  if (isTombstone(newest)) return newest.replacedBy;
  return newest.replacement ?? newest.records.find(({ to }) => to.tool !== newest.tool)?.to;
}

/** A tool that is pruned whole has no tool.ts. Its last tombstone must keep to the published chain. */
function findRedirectedTombstone(project: Project, tool: Tool, target: VersionId): Problem[] {
  const last = tool.tombstones.at(-1);
  if (last === undefined) return [];
  const { replacedBy } = last;
  const isKept = replacedBy
    ? leadsTo(project, target, replacedBy)
    : findTool(project, target.tool)?.removed !== undefined;
  if (isKept) return [];
  const now = replacedBy
    ? `sends callers to ${replacedBy.tool}@${replacedBy.version}`
    : "says that it was removed";
  return [
    {
      code: "published-step-edited",
      file: publishedPath(project.config, tool.folder, last.version),
      message: `${tool.name} is published as replaced by ${target.tool}@${target.version}, but its tombstone ${now}.`,
      remedy:
        "Restore the tool's folder from version control. Prune it with replacedBy as published.",
    },
  ];
}

const LISTED = /^\s*unversioned: \[([\d,\s]*)\]/m;

/**
 * A commit's tool.ts cannot be run. Its generated `entry`, if that is committed, says what was
 * served, also where the published files have format 1. Otherwise the text of its `source` may.
 */
function bareNameAt(
  history: PublishedEntry[],
  entry: string | undefined,
  source: string | undefined,
  wasStable: boolean,
): BareName {
  const recorded = recordedNaming(history);
  if (recorded?.untagged_majors !== undefined && wasStable) return recorded;
  const written = source === undefined ? undefined : writtenUnversioned(source);
  // A tool.ts that writes no list may still get one by a spread, so a record counts before that.
  const declared = written?.length || !recorded ? written : (recorded.unversioned ?? []);
  const unversioned =
    entry === undefined ? declared : (LISTED.exec(entry)?.[1]?.match(/\d+/g)?.map(Number) ?? []);
  if (unversioned === undefined) return {};
  const isFrozen = wasStable && history.length > 0;
  return {
    unversioned,
    ...(isFrozen && { untagged_majors: untaggedMajors(history, unversioned) }),
  };
}

function findMovedKey(
  { name, file, tagKey, versions }: Tool,
  history: PublishedEntry[],
  { unversioned = [] }: BareName,
): Problem[] {
  if (versions.length === 0 || firstTagged(history, unversioned) === undefined) return [];
  const contracts = history.flatMap((entry) => (isTombstone(entry) ? [] : entry.contract));
  const key = freeTagKey(contracts, recordedNaming(history)?.tag_key);
  if (key === undefined || key === tagKey) return [];
  return [
    {
      code: "tag-key-moved",
      file,
      at: ["versions"],
      message: `As published, calls to ${name} carry their tag as "${key}". Here it would be "${tagKey}", so they would be read as having none.`,
      remedy: `Take back the version that has an argument "${key}", and give the argument another name.`,
    },
  ];
}
