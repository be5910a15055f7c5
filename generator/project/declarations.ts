// What a published file records of tool.ts beside the contract: the step into the version, and
// what holds for the whole tool.
import { canonicalJson } from "../../runtime/core/json.js";
import type { Project, Tool, Version } from "./model.js";
import type {
  DeclaredStep,
  Line,
  Naming,
  PublishedEntry,
  PublishedVersion,
  Replacement,
} from "./published-file.js";
import { findVersion } from "./steps.js";
import { untaggedMajors, type Numbered } from "./tag.js";

export function publishedOf({ versions }: Pick<Tool, "versions">): PublishedVersion[] {
  return versions.flatMap(({ published }) => published ?? []);
}

/** The tool's published files, oldest first. */
export function historyOf(tool: Pick<Tool, "tombstones" | "versions">): PublishedEntry[] {
  return [...tool.tombstones, ...publishedOf(tool)];
}

/** The newest file speaks for the tool. There is none while all its files have format 1. */
export function recordedNaming(history: readonly PublishedEntry[]): Naming | undefined {
  return history.findLast(({ naming }) => naming !== undefined)?.naming;
}

/** What was declared of the step into a version. Format 1 does not say. */
export function recordedStep(published: PublishedVersion | undefined): DeclaredStep | undefined {
  return published?.naming && (published.step ?? {});
}

export function namingOf({ config }: Project, tool: Tool, history: readonly Numbered[]): Naming {
  const { tagKey, unversioned } = tool;
  return {
    tag_key: tagKey,
    ...(unversioned.length > 0 && { unversioned }),
    ...(config.scheme === "stable" && { untagged_majors: untaggedMajors(history, unversioned) }),
  };
}

/**
 * Whether publish brings the tool's files up to date when it has nothing else to write. Files of
 * format 1 are left alone, unless the `stable` scheme needs the untagged major recorded, or the
 * tool has something else to record that format 1 cannot say.
 */
export function recordsDeclarations({ config }: Project, tool: Tool): boolean {
  return (
    config.scheme === "stable" ||
    recordedNaming(historyOf(tool)) !== undefined ||
    tool.removed !== undefined ||
    tool.versions.some(({ spent }) => spent !== undefined)
  );
}

/** A copy of the tool in which each published version has format 2, and says what tool.ts does. */
export function withDeclarations(project: Project, tool: Tool): Tool {
  const history = historyOf(tool);
  const naming = namingOf(project, tool, history);
  const versions = tool.versions.map((version, index): Version => {
    if (version.published === undefined) return version;
    const { step: recorded, removed: _removed, ...rest } = version.published;
    const isNewest = version.published === history.at(-1);
    // prune takes the step into the oldest version out of tool.ts. Its file need not change for that.
    const step = index === 0 && rest.naming !== undefined ? recorded : declaredStep(version);
    const replacement = isNewest ? replacementOf(project, tool) : undefined;
    const published: PublishedVersion = {
      ...rest,
      ...(step && { step }),
      ...(replacement && { replacement }),
      ...(version.spent && { spent: distinct([...(rest.spent ?? []), ...version.spent]) }),
      ...(isNewest && tool.removed !== undefined && !tool.replacedBy && { removed: tool.removed }),
    };
    const source = version.source?.recorded;
    if (source !== undefined && (isNewest || rest.source === undefined)) published.source = source;
    // Older files keep what held in their day, so that publishing a version only adds a file.
    if (isNewest || published.naming === undefined) published.naming = naming;
    return { ...version, published };
  });
  return { ...tool, versions };
}

function distinct(lines: Line[]): Line[] {
  return [...new Map(lines.map((line) => [canonicalJson(line), line])).values()];
}

export function declaredStep({
  changes,
  sharedChanges = 0,
  customAdapter,
  ids,
  declaredImpact,
  untagged,
  splitsInto,
}: Version): DeclaredStep | undefined {
  const step: DeclaredStep = {
    ...(changes.length > 0 && { changes }),
    ...(sharedChanges > 0 && { shared_changes: sharedChanges }),
    ...(declaredImpact && { impact: declaredImpact }),
    ...(untagged && { untagged }),
    ...(customAdapter && { adapter: "custom" }),
    ...(splitsInto && { splits_into: splitsInto }),
    ...(ids && { ids }),
  };
  return Object.keys(step).length > 0 ? step : undefined;
}

/** Like the step's fixtures, it is recorded once both of its ends are published. */
function replacementOf(project: Project, { replacedBy }: Tool): Replacement | undefined {
  if (replacedBy === undefined || !findVersion(project, replacedBy)?.published) return undefined;
  const { tool, version, changes, customAdapter, splitsInto } = replacedBy;
  return {
    tool,
    version,
    ...(changes.length > 0 && { changes }),
    ...(customAdapter && { adapter: "custom" }),
    ...(splitsInto && { splits_into: splitsInto }),
  };
}
