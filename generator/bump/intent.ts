// `changes`, `impact` and `adapter` describe the step into a version, and are not frozen with it.
// So what was written for an edit is told from what was there before by what each fits.
import type { Change } from "../../runtime/define.js";
import { resolveChanges } from "../adapters/changes.js";
import { compareStep } from "../compat/step.js";
import { readText } from "../files.js";
import { findFixtureProblems, loadEntries } from "../fixtures/run.js";
import type { Config, Project, Step, Tool, Version } from "../model.js";
import { adapterPath, generatedPath } from "../names.js";
import { planProject } from "../plan.js";
import { ProblemsError, type Problem } from "../problem.js";

type Owner = "old" | "next" | "both";

/** What moves from a version to the one that is minted from it. */
export type Moving = {
  /** Positions in `changes`. */
  changes: number[];
  impact: Owner;
  adapter: Owner;
  /** What the user should look at. */
  notes: string[];
};

/** `old` is the tool's newest version, with its changes as written, and `next` the one to mint. */
export async function findMoving(
  project: Project,
  tool: Tool,
  old: Version,
  next: Version,
): Promise<Moving> {
  if (old.published === undefined) return { changes: [], impact: "old", adapter: "old", notes: [] };
  const previous = tool.versions.at(-2);
  const arrival = previous && stepBetween(tool, previous, old);
  const { config } = project;
  const hasAdapter =
    arrival !== undefined && readText(config.root, adapterPath(config, arrival)) !== undefined;
  const { changes, notes } = await movingChanges(project, arrival, stepBetween(tool, old, next));

  let impact: Owner = old.declaredImpact === old.published.impact ? "old" : "next";
  if (impact === "old" && old.declaredImpact === "breaking") {
    // It asks for an adapter file, so without one it was not there at publishing.
    impact = hasAdapter ? ownerOfBreaking(config, arrival) : "next";
    if (impact === "old")
      notes.push(
        `impact: "breaking" stays with v${old.number}. If v${next.number} changes a meaning too, give it its own.`,
      );
    if (impact === "both")
      notes.push(
        `impact: "breaking" is on both v${old.number} and v${next.number}. Take it off the one that it was not written for.`,
      );
  }
  return { changes, impact, adapter: hasAdapter ? "old" : "next", notes };
}

/**
 * The changelog is from before the edit, since gen refuses one. Without it the label goes on both:
 * a needless stub is seen at once, and a missed change of meaning never is.
 */
function ownerOfBreaking(config: Config, step: Step): Owner {
  const changelog = readText(config.root, generatedPath(config, step.tool, "CHANGELOG.md")) ?? "";
  const section = changelog.split(/^## /m).find((text) => text.startsWith(`v${step.to.number} `));
  if (section === undefined) return "both";
  const declared = compareStep(step).findings.find(({ rule }) => rule === "impact-declared");
  return declared && section.includes(declared.message) ? "old" : "next";
}

function stepBetween(tool: Tool, from: Version, to: Version): Step {
  const custom = to.customAdapter || to.declaredImpact === "breaking";
  return { tool, from, to, changes: to.changes, custom, at: ["versions", to.number] };
}

async function movingChanges(
  project: Project,
  arrival: Step | undefined,
  departure: Step,
): Promise<Pick<Moving, "changes" | "notes">> {
  const { from: old, to: next } = departure;
  const all = old.changes;
  // With no step into it, a version keeps only the renames that give it its aliases.
  const foreign = arrival
    ? [...faultsOf(arrival, all).keys()]
    : all.filter((one) => !givesAlias(old, one));
  const faults = faultsOf(departure, foreign);
  if (faults.size > 0)
    throw new ProblemsError([...faults].map((fault) => homeless(departure, ...fault)));

  let moving = foreign;
  const notes: string[] = [];
  if (arrival !== undefined) {
    const fitsBoth = all.filter(
      (one) =>
        !foreign.includes(one) &&
        !givesAlias(old, one) &&
        faultsOf(departure, [...foreign, one]).size === 0,
    );
    const keeps = (moved: Change[]): Promise<boolean> =>
      keepsRecords(
        project,
        arrival,
        all.filter((one) => !moved.includes(one)),
      );
    const trials = [
      [],
      ...fitsBoth.map((one) => [one]),
      ...(fitsBoth.length > 1 ? [fitsBoth] : []),
    ];
    let found: Change[] | undefined;
    for (const trial of trials) found ??= (await keeps([...foreign, ...trial])) ? trial : undefined;
    moving = [...foreign, ...(found ?? [])];
    for (const change of fitsBoth.filter((one) => !moving.includes(one)))
      notes.push(
        `${label(change)} fits both steps, and stays with v${old.number}. If v${next.number} needs it, add it there.`,
      );
    if (found === undefined) {
      notes.push(
        `The step into v${old.number} no longer does what was published. If you took out any of its changes, put them back; toolpin check shows what differs.`,
      );
    }
  }
  return { changes: all.flatMap((one, index) => (moving.includes(one) ? [index] : [])), notes };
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
  changes: Change[],
): Promise<boolean> {
  const plain = { examples: [], customAdapter: false, declaredImpact: undefined };
  const versions = [
    { ...from, ...plain },
    { ...to, ...plain, changes },
  ];
  const project = { ...whole, agents: {}, tools: [{ ...tool, unversioned: [], versions }] };
  const plan = await planProject(project);
  const { entries } = await loadEntries(project, plan);
  return findFixtureProblems(project, plan, entries, project.tools).length === 0;
}

function homeless(
  { from, to }: Step,
  change: Change,
  { code, file, message, remedy }: Problem,
): Problem {
  return {
    code,
    file,
    at: ["versions", from.number, "changes", from.changes.indexOf(change)],
    message: `${label(change)} fits neither the published v${from.number} nor the step from it to your edit, v${to.number}: ${message}`,
    remedy: `Leave v${from.number}'s own changes as they were, and add those that lead from v${from.number} to the edit. ${remedy}`,
  };
}

function label(change: Change): string {
  const paths = change.kind === "renamed" ? [change.from, change.to] : [change.path];
  return `${change.kind}(${paths.map((path) => JSON.stringify(path)).join(", ")})`;
}
