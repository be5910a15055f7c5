// `changes`, `impact`, `untagged` and `adapter` describe the step into a version, and bump must tell
// which of them were written for the edit. Those that the published file records were not. It tries
// each of the others on the published step into the version, and on the step from there to the edit.
import type { Change } from "../../../runtime/core/changes.js";
import { sameJson } from "../../../runtime/core/json.js";
import { resolveChanges } from "../../adapters/changes.js";
import { inspectAdapter } from "../../adapters/inspect.js";
import { findingItem } from "../../analysis/diff/markdown.js";
import { compareStep } from "../../analysis/diff/step.js";
import { mayBeAddedLater } from "../../load/step-edits.js";
import { planProject } from "../../plan/plan.js";
import { findFixtureProblems, loadEntries } from "../../plan/run-fixtures.js";
import { recordedStep } from "../../project/declarations.js";
import type { Config, Project, Step, Tool, Version } from "../../project/model.js";
import { adapterPath, generatedPath } from "../../project/names.js";
import { stepBetween } from "../../project/steps.js";
import { readText } from "../../support/files.js";
import { ProblemsError, type Problem } from "../../support/problem.js";

type Owner = "old" | "next" | "both";

/** The declarations that move from a published version to the next, being about the edit. */
export type MovedDeclarations = {
  /** Positions in `changes`. */
  changes: number[];
  impact: Owner;
  untagged: Owner;
  adapter: Owner;
  /** What the user should look at. */
  notes: string[];
};

/** `old` is the tool's newest version, with its changes as written, and `next` the one to mint. */
export async function findMovedDeclarations(
  project: Project,
  tool: Tool,
  old: Version,
  next: Version,
): Promise<MovedDeclarations> {
  if (old.published === undefined)
    return { changes: [], impact: "old", untagged: "old", adapter: "old", notes: [] };
  const incoming = stepInto(tool, old);
  const { impact, adapter } = await labelOwners(project.config, old, incoming);
  // A published `impact: "breaking"` is what allows its adapter to change values.
  const declaredImpact =
    impact === "next" ? recordedStep(old.published)?.impact : old.declaredImpact;
  const published = incoming && stepInto(tool, { ...old, declaredImpact });
  const { changes, notes } = await movingChanges(project, published, stepBetween(tool, old, next));
  const [from, to] = [`v${old.number}`, `v${next.number}`];
  if (impact === "old" && old.declaredImpact === "breaking")
    notes.push(
      `impact: "breaking" stays with ${from}. If ${to} changes a meaning too, give it its own.`,
    );
  if (impact === "both")
    notes.push(
      `impact: "breaking" is on both ${from} and ${to}. Take it off the one that it was not written for.`,
    );
  if (adapter === "old" && old.customAdapter)
    notes.push(`adapter: "custom" stays with ${from}. If ${to} needs a stub too, give it its own.`);
  const untagged = untaggedOwner(old, incoming);
  if (untagged === "old" && old.untagged !== undefined && old.pendingEdit !== undefined)
    notes.push(`untagged stays with ${from}. gen will say if ${to} needs its own.`);
  return { changes, impact, untagged, adapter, notes };
}

/** For an edited version that gets no successor: the declarations added since it was published. */
export async function findUnpublishedDeclarations(
  { config }: Project,
  tool: Tool,
  version: Version,
): Promise<MovedDeclarations> {
  const incoming = stepInto(tool, version);
  const { impact, adapter } = await labelOwners(config, version, incoming);
  return {
    changes: positionsOf(foreignChanges(version, incoming), version),
    impact: incoming && version.declaredImpact === "breaking" ? impact : "old",
    untagged: untaggedOwner(version, incoming),
    adapter: incoming && version.customAdapter ? adapter : "old",
    notes: [],
  };
}

/** `untagged` has an effect only on a version that begins a major. */
function untaggedOwner(version: Version, incoming: Step | undefined): Owner {
  const { number, untagged, published, pendingEdit } = version;
  if (untagged === undefined || pendingEdit === undefined) return "old";
  if (incoming === undefined || published?.major !== number) return "next";
  if (recordedStep(published)?.untagged !== undefined) return "old";
  // A step that was published under `stable` without it does not need it.
  return published.naming?.untagged_majors === undefined ? "old" : "next";
}

async function labelOwners(
  config: Config,
  { declaredImpact, published }: Version,
  incoming: Step | undefined,
): Promise<Pick<MovedDeclarations, "impact" | "adapter">> {
  const file = incoming && adapterPath(config, incoming);
  const text = file && readText(config.root, file);
  const adapter = text === undefined ? "next" : "old";
  const isFrozen = declaredImpact === published?.impact;
  if (declaredImpact !== undefined && declaredImpact === recordedStep(published)?.impact)
    return { impact: "old", adapter };
  if (declaredImpact !== "breaking") return { impact: isFrozen ? "old" : "next", adapter };
  // Publishing a breaking step needs a finished adapter. Without one, the label was added later.
  if (!incoming || !file || !text || (await inspectAdapter(file, text)).todos.length > 0)
    return { impact: "next", adapter };
  const logged = isLogged(config, incoming, "impact");
  // Under `stable`, a step inside a major cannot become breaking.
  if (logged === false || (config.scheme === "stable" && !isFrozen))
    return { impact: "next", adapter };
  // In doubt both versions get the label: a needless stub is noticed, and a missing one is not.
  return { impact: logged && isFrozen ? "old" : "both", adapter };
}

function stepInto(tool: Tool, version: Version): Step | undefined {
  const previous = tool.versions.find(({ number }) => number === version.number - 1);
  return previous && stepBetween(tool, previous, version);
}

/** With no step into it, a version keeps only the renames that give it its aliases. */
function foreignChanges(version: Version, incoming: Step | undefined): Change[] {
  if (incoming === undefined) return version.changes.filter((one) => !givesAlias(version, one));
  const isKnown = recordedStep(version.published) !== undefined;
  const late = version.changes.filter(
    (one) => isKnown && !mayBeAddedLater(one) && !isRecorded(version, one),
  );
  const others = version.changes.filter((one) => !late.includes(one));
  const faults = faultsOf(incoming, others);
  return version.changes.filter((one) => late.includes(one) || faults.has(one));
}

function isRecorded({ published }: Version, change: Change): boolean {
  return recordedStep(published)?.changes?.some((one) => sameJson(one, change)) ?? false;
}

function positionsOf(some: Change[], { changes }: Version): number[] {
  return changes.flatMap((one, index) => (some.includes(one) ? [index] : []));
}

async function movingChanges(
  project: Project,
  incoming: Step | undefined,
  outgoing: Step,
): Promise<Pick<MovedDeclarations, "changes" | "notes">> {
  const { from: old, to: next } = outgoing;
  const all = old.changes;
  const foreign = foreignChanges(old, incoming);
  const faults = faultsOf(outgoing, foreign);
  if (faults.size > 0)
    throw new ProblemsError([...faults].map((fault) => fitsNeitherStep(outgoing, ...fault)));

  let moving = foreign;
  const notes: string[] = [];
  if (incoming !== undefined) {
    const fitsBoth = all.filter(
      (one) =>
        !foreign.includes(one) &&
        !givesAlias(old, one) &&
        faultsOf(outgoing, [...foreign, one]).size === 0,
    );
    const staying = (trial: Change[]): Change[] =>
      all.filter((one) => !foreign.includes(one) && !trial.includes(one));
    const unsure = fitsBoth.filter((one) => !isRecorded(old, one));
    const trials = [[], ...unsure.map((one) => [one]), ...(unsure.length > 1 ? [unsure] : [])];
    // A hand-written adapter gives the same records whatever is declared, but not the same changelog.
    const logged = trials.filter((trial) =>
      isLogged(project.config, { ...incoming, changes: staying(trial) }, "rest"),
    );
    let found: Change[] | undefined;
    for (const trial of new Set([...logged, ...trials]))
      found ??= (await keepsRecords(project, incoming, staying(trial))) ? trial : undefined;
    moving = [...foreign, ...(found ?? [])];
    for (const change of fitsBoth.filter((one) => !moving.includes(one)))
      notes.push(
        `${changeLabel(change)} fits both steps, and stays with v${old.number}. If v${next.number} needs it, add it there.`,
      );
    if (found === undefined) {
      notes.push(
        `The step into v${old.number} no longer does what was published. If you took out any of its changes, put them back; toolpin check shows what differs.`,
      );
    }
  }
  return { changes: positionsOf(moving, old), notes };
}

function faultsOf(step: Step, changes: Change[]): Map<Change, Problem> {
  const { problems } = resolveChanges({ ...step, changes });
  return new Map(
    changes.flatMap((change, index) => {
      const problem = problems.find(({ at }) => at?.at(-1) === index);
      return problem === undefined ? [] : [[change, problem] as const];
    }),
  );
}

function givesAlias({ contract }: Version, change: Change): boolean {
  return (
    change.kind === "renamed" &&
    change.alias &&
    (contract.aliases ?? []).some(({ to }) => to === change.to)
  );
}

/** Whether the published step, with these changes, still gives the results that were recorded. */
async function keepsRecords(
  whole: Project,
  { tool, from, to }: Step,
  own: Change[],
): Promise<boolean> {
  const recorded = recordedStep(to.published);
  const shared = to.sharedChanges ? (recorded?.changes ?? []).slice(-to.sharedChanges) : [];
  const changes = [...own, ...shared];
  if (recorded !== undefined && sameJson(recorded.changes ?? [], changes)) return true;
  const plain = { examples: [], customAdapter: false, declaredImpact: undefined };
  const versions = [
    { ...from, ...plain },
    { ...to, ...plain, declaredImpact: to.declaredImpact, changes },
  ];
  const project = { ...whole, agents: {}, tools: [{ ...tool, unversioned: [], versions }] };
  const plan = await planProject(project);
  const { entries } = await loadEntries(project, plan);
  return findFixtureProblems(project, plan, entries, project.tools).length === 0;
}

function fitsNeitherStep(
  { from, to }: Step,
  change: Change,
  { code, file, message, remedy }: Problem,
): Problem {
  return {
    code,
    file,
    at: ["versions", from.number, "changes", from.changes.indexOf(change)],
    message: `${changeLabel(change)} fits neither the published v${from.number} nor the step from it to your edit, v${to.number}: ${message}`,
    remedy: `Leave v${from.number}'s own changes as they were, and add those that lead from v${from.number} to the edit. ${remedy}`,
  };
}

export function changeLabel(change: Change): string {
  const paths = change.kind === "renamed" ? [change.from, change.to] : [change.path];
  return `${change.kind}(${paths.map((path) => JSON.stringify(path)).join(", ")})`;
}

/**
 * Whether the generated changelog lists the step's findings: those from a declared `impact`, or the
 * rest. gen refuses an edit, so that changelog predates the edit. `undefined` if it lacks the step.
 */
function isLogged(config: Config, step: Step, part: "impact" | "rest"): boolean | undefined {
  const changelog = readText(config.root, generatedPath(config, step.tool, "CHANGELOG.md")) ?? "";
  const section = changelog.split(/^## /m).find((text) => text.startsWith(`v${step.to.number} `));
  if (section === undefined) return undefined;
  return compareStep(step)
    .findings.filter(({ rule }) => (rule === "impact-declared") === (part === "impact"))
    .every((finding) => section.includes(findingItem({ ...finding, witness: undefined })));
}
