// Under `stable`, a call with no tag and no run is read in the untagged major. Where it could as well
// be a tagged major's call with another meaning, the author must say what becomes of it.
import { posix } from "node:path";
import { linkVersions, type LinkedVersion } from "../../runtime/call/index.js";
import { groupBy } from "../../runtime/core/lists.js";
import { formatPath } from "../../runtime/core/path.js";
import { untaggedMajors } from "../../runtime/toolbox/index.js";
import { show } from "../analysis/describe.js";
import type { ImportGraph } from "../load/modules.js";
import { textsBehind } from "../load/texts-behind.js";
import type { Project, Tool, Version } from "../project/model.js";
import { findTool, toolsReached } from "../project/steps.js";
import { numberedVersions } from "../project/tag.js";
import type { Problem } from "../support/problem.js";
import { findAmbiguity, findOverlap, type Ambiguity, type Overlap } from "./ambiguity.js";
import type { PlannedOutput, ToolPlan } from "./plan.js";
import { adaptedSteps, loadEntries } from "./run-fixtures.js";

/** `first` begins the major, and holds its `untagged`. */
type TaggedMajor = { first: Version; overlaps: Overlap[] };

const LONGEST_CALL = 300;

/** Adds what it finds to each of `plans`. Adapters are loaded only where schemas overlap. */
export async function addUntaggedFindings(
  project: Project,
  output: PlannedOutput,
  plans: ToolPlan[],
): Promise<void> {
  const surveyed = plans.flatMap((plan) => {
    const tool = findTool(project, plan.name);
    return tool === undefined || plan.problems.length > 0
      ? []
      : [{ tool, plan, majors: taggedMajors(project, output, tool, plan) }];
  });
  const overlaps = surveyed.flatMap(({ majors }) => majors.flatMap((major) => major.overlaps));
  const { linked, graph } = await linkChains(project, output, overlaps);

  for (const { tool, plan, majors } of surveyed) {
    if (majors.some((major) => major.overlaps.length > 0))
      plan.isUncacheable = !areSelfContained(project, output, tool, graph);
    for (const { first, overlaps } of majors) {
      const verdicts = overlaps.map((overlap) => findAmbiguity(overlap, linked));
      const ambiguity = verdicts.find((verdict) => typeof verdict === "object");
      if (ambiguity !== undefined && first.untagged === undefined)
        plan.problems.push(ambiguityProblem(tool, first, ambiguity));
      if (verdicts.every((verdict) => verdict === "none"))
        plan.warnings.push(...needless(tool, first, "no call with no tag has two meanings"));
    }
    for (const version of tool.versions) {
      if (!majors.some(({ first }) => first === version))
        plan.warnings.push(
          ...needless(tool, version, "it counts only where a tagged major begins"),
        );
    }
  }
}

function taggedMajors(
  project: Project,
  output: PlannedOutput,
  tool: Tool,
  { majors }: ToolPlan,
): TaggedMajor[] {
  const untagged = untaggedMajors({
    name: tool.name,
    unversioned: tool.unversioned,
    versions: numberedVersions(tool, majors),
  });
  const byMajor = groupBy(tool.versions, (version) => majors[tool.versions.indexOf(version)] ?? 0);
  // A major's newest version accepts the calls of all its others, and answers them.
  const readers = untagged.flatMap((major) => byMajor.get(major)?.at(-1) ?? []);
  const steps = adaptedSteps(project, output, [tool]);
  const overlapsOf = (newer: Version): Overlap[] =>
    readers.flatMap((older) => {
      const between = steps.filter(
        ({ step: { from } }) => from.number >= older.number && from.number < newer.number,
      );
      return findOverlap(older, newer, between) ?? [];
    });
  return [...byMajor].flatMap(([major, versions]): TaggedMajor[] => {
    const [first] = versions;
    const isTagged = first !== undefined && major > Math.max(...untagged);
    return isTagged ? [{ first, overlaps: versions.flatMap(overlapsOf) }] : [];
  });
}

/** An adapter that does not load is left for `check` to report. */
async function linkChains(
  project: Project,
  output: PlannedOutput,
  overlaps: Overlap[],
): Promise<{ linked: (version: Version) => LinkedVersion | undefined; graph: ImportGraph }> {
  const starts = new Set(overlaps.map(({ older }) => older));
  const chains = [...starts].map(
    (start) => new Set(toolsReached(project, start.tool).map(({ name }) => name)),
  );
  const needed = new Set(chains.flatMap((names) => [...names]));
  if (needed.size === 0) return { linked: () => undefined, graph: new Map() };
  const tools = project.tools.filter(({ name }) => needed.has(name));
  const { entries, graph } = await loadEntries({ ...project, tools }, output);
  const loaded = new Set(
    chains.flatMap((names) => ([...names].every((name) => entries.has(name)) ? [...names] : [])),
  );
  const versions = linkVersions([...entries.values()].filter(({ name }) => loaded.has(name)));
  return { linked: ({ tool, number }) => versions.get(tool)?.get(number), graph };
}

/** Whether each hand-written adapter on the tool's chain depends on nothing outside its own folder. */
function areSelfContained(
  project: Project,
  output: PlannedOutput,
  tool: Tool,
  graph: ImportGraph,
): boolean {
  return adaptedSteps(project, output, toolsReached(project, tool.name)).every(
    ({ adapter: { owner, file } }) =>
      owner !== "user" ||
      textsBehind(file, graph)?.every(
        ([source]) => source.endsWith(".ts") && posix.dirname(source) === posix.dirname(file),
      ),
  );
}

function ambiguityProblem(tool: Tool, first: Version, ambiguity: Ambiguity): Problem {
  const { older, newer } = ambiguity;
  const line = `to v${first.number} either untagged: "older", which reads such a call as v${older.number}, or untagged: "refused", which refuses it. Calls in a run are not affected.`;
  const remedy =
    newer.published === undefined
      ? `Rename the field in v${newer.number}, and require it if leaving it out is what differs. Or add ${line}`
      : `v${newer.number} is published, so it is too late to rename the field. Add ${line}`;
  return {
    code: "untagged-call-ambiguous",
    file: tool.file,
    at: ["versions", first.number],
    message: `If a model leaves ${show(tool.tagKey)} out of a v${newer.number} call, it can be read as a v${older.number} call with another meaning. ${evidenceOf(ambiguity)}`,
    remedy: [remedy, ...otherWaysOut(ambiguity)].join(" "),
  };
}

function evidenceOf(ambiguity: Ambiguity): string {
  if (ambiguity.kind === "untried")
    return "It is not proved that no call fits both, and none could be made up to try.";
  const call = show(ambiguity.call, LONGEST_CALL);
  if (ambiguity.kind === "declared") {
    const { path, by } = ambiguity;
    const subject = path.length === 0 ? "a call" : show(formatPath(path));
    return `${call} fits both, and v${by.number} changes what ${subject} means.`;
  }
  const { older, newer, asOlder, asNewer } = ambiguity;
  const other = asNewer === "refused" ? "is refused" : `gives ${show(asNewer.args, LONGEST_CALL)}`;
  const isSentOn = asNewer !== "refused" && asNewer.tool !== asOlder.tool;
  const handler = isSentOn ? `the handler of ${asOlder.tool}` : "the handler";
  return `As v${older.number}, ${call} gives ${handler} ${show(asOlder.args, LONGEST_CALL)}; as v${newer.number} it ${other}.`;
}

function otherWaysOut(ambiguity: Ambiguity): string[] {
  if (ambiguity.kind === "untried")
    return [
      `To have a call tried, add one that fits both to v${ambiguity.newer.number}'s examples.`,
    ];
  return ambiguity.kind === "declared" && ambiguity.path.length === 0
    ? [
        `If only the result changes its meaning, add sameMeaning("") to v${ambiguity.by.number}'s changes; if only one field does, name it with converted.`,
      ]
    : [];
}

function needless({ file }: Tool, version: Version, reason: string): Problem[] {
  if (version.untagged === undefined) return [];
  return [
    {
      code: "untagged-needless",
      file,
      at: ["versions", version.number, "untagged"],
      message: `untagged settles nothing in v${version.number}: ${reason}.`,
      remedy: "Remove it.",
    },
  ];
}
