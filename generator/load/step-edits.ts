// Finds where tool.ts takes back what a step was published with. A step may gain a declaration,
// since gen and check can ask for one later; it may not lose or alter one.
import type { VersionId } from "../../runtime/core/catalog.js";
import type { Change } from "../../runtime/core/changes.js";
import { canonicalJson } from "../../runtime/core/json.js";
import { recordedStep } from "../project/declarations.js";
import type { Project, Tool } from "../project/model.js";
import {
  isTombstone,
  type DeclaredStep,
  type PublishedEntry,
  type PublishedVersion,
  type Replacement,
} from "../project/published-file.js";
import { findTool } from "../project/steps.js";
import { changeCall } from "../support/change-call.js";
import type { Problem } from "../support/problem.js";

export const STEP_EDITED = "published-step-edited";

/** `history` is the tool's published files, oldest first: those on disk, or those of a commit. */
export function findStepEdits(
  project: Project,
  tool: Tool,
  history: readonly PublishedEntry[],
): Problem[] {
  const published = history.filter((entry): entry is PublishedVersion => !isTombstone(entry));
  const byNumber = new Map(published.map((entry) => [entry.version, entry]));
  const { name, file } = tool;
  // The oldest version has no step into it, and bump sorts the declarations of an edited one.
  const steps = tool.versions.slice(1).flatMap((version): Problem[] => {
    const { number, pendingEdit, changes, declaredImpact: impact, splitsInto } = version;
    const recorded = pendingEdit ? undefined : recordedStep(byNumber.get(number));
    const edits =
      recorded === undefined
        ? []
        : stepEdits(recorded, { changes, impact, splits_into: splitsInto });
    return edits.map(({ key, lines }) => ({
      code: STEP_EDITED,
      file,
      at: ["versions", number, key],
      message: describeStepEdit(`The step into ${name}@${number}`, lines),
      remedy: tool.short
        ? `Restore ${name}'s published files: older callers rely on this step. To change what a call means from now on, add a line to changes.`
        : `Undo the edit: older callers rely on this step. To change what a call means from now on, start a new version with toolpin bump ${name}.`,
    }));
  });
  return [...steps, ...findReplacementEdits(project, tool, published)];
}

export function describeStepEdit(step: string, lines: string[]): string {
  return [`${step} is published, but what it means has changed:`, ...lines].join("\n  ");
}

type Edit = { key: string; lines: string[] };

/** `untagged` may change at any time: it says which callers are still around, not what a step means. */
export function stepEdits(before: DeclaredStep, after: DeclaredStep): Edit[] {
  // The published label keeps any lesser impact, whether or not it is still declared.
  const isLowered = before.impact === "breaking" && after.impact !== "breaking";
  const edits: Edit[] = [
    { key: "changes", lines: changeEdits(before.changes ?? [], after.changes ?? []) },
    { key: "impact", lines: isLowered ? ['- impact: "breaking"'] : [] },
    { key: "splitsInto", lines: splitEdits(before.splits_into, after.splits_into) },
  ];
  return edits.filter(({ lines }) => lines.length > 0);
}

/** A split may be pointed at a later version of its tool, which lets the earlier one be pruned. */
function splitEdits(before: VersionId[] = [], after: VersionId[] = []): string[] {
  const keeps = (was: VersionId, now: VersionId): boolean =>
    was.tool === now.tool && was.version <= now.version;
  const line = (sign: string, { tool, version }: VersionId): string =>
    `${sign} splitsInto ${tool}@${version}`;
  return [
    ...before.filter((was) => !after.some((now) => keeps(was, now))).map((was) => line("-", was)),
    ...after.filter((now) => !before.some((was) => keeps(was, now))).map((now) => line("+", now)),
  ];
}

/** `sameMeaning` only answers a question, which gen asks again if the line goes. */
function changeEdits(before: Change[], after: Change[]): string[] {
  const [had, has] = [new Set(before.map(canonicalJson)), new Set(after.map(canonicalJson))];
  const lost = before.filter((one) => one.kind !== "sameMeaning" && !has.has(canonicalJson(one)));
  const added = after.filter((one) => !had.has(canonicalJson(one)));
  if (lost.length === 0 && added.every(mayBeAddedLater)) return [];
  return [
    ...lost.map((change) => `- ${changeCall(change)}`),
    ...added.map((change) => `+ ${changeCall(change)}`),
  ];
}

/** The others show in the step's records. `renamedValues` on free text may touch no fixture. */
export function mayBeAddedLater({ kind }: Change): boolean {
  return kind !== "renamedValues";
}

function findReplacementEdits(
  project: Project,
  { name, file, replacedBy, versions }: Tool,
  published: PublishedVersion[],
): Problem[] {
  const holder = published.findLast(({ replacement }) => replacement !== undefined);
  if (holder?.replacement === undefined || versions.length === 0) return [];
  const { replacement } = holder;
  if (replacedBy === undefined || !leadsTo(project, replacement, replacedBy))
    return [redirected({ name, file, replacedBy }, replacement)];

  const isSameStep =
    holder.version === versions.at(-1)?.number &&
    replacement.tool === replacedBy.tool &&
    replacement.version === replacedBy.version;
  const declared = { changes: replacedBy.changes, splits_into: replacedBy.splitsInto };
  return (isSameStep ? stepEdits(replacement, declared) : []).map(({ key, lines }) => ({
    code: STEP_EDITED,
    file,
    at: ["replacedBy", key],
    message: describeStepEdit(`The step from ${name} into ${replacement.tool}`, lines),
    remedy: "Undo the edit: older callers rely on this step.",
  }));
}

export function redirected(
  { name, file, replacedBy }: Pick<Tool, "name" | "file" | "replacedBy">,
  { tool, version }: Replacement,
): Problem {
  const now = replacedBy
    ? `its calls would go to ${replacedBy.tool}@${replacedBy.version}`
    : "it has no replacedBy";
  return {
    code: STEP_EDITED,
    file,
    at: [replacedBy ? "replacedBy" : "name"],
    message: `${name} is published as replaced by ${tool}@${version}, but here ${now}.`,
    remedy: `Point replacedBy at ${tool}@${version} or a later version of it. To send the calls further, give ${tool} a replacedBy of its own.`,
  };
}

/** Whether calls that go to `start` pass through `end`. To point past a version lets it be pruned. */
export function leadsTo(project: Project, start: VersionId, end: VersionId): boolean {
  const seen = new Set<string>();
  let id: VersionId | undefined = start;
  while (id !== undefined && !seen.has(id.tool)) {
    if (id.tool === end.tool) return id.version <= end.version;
    seen.add(id.tool);
    const tool = findTool(project, id.tool);
    id = tool?.replacedBy ?? tool?.tombstones.at(-1)?.replacedBy;
  }
  return false;
}
