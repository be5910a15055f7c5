// A short tool.ts holds one version, so each version before it has to be published first.
import { loadProject } from "../../load/project.js";
import { planProject } from "../../plan/plan.js";
import { findFixtureProblems, loadEntries } from "../../plan/run-fixtures.js";
import { blocksPublishing } from "../../plan/schema-warnings.js";
import {
  historyOf,
  publishedOf,
  recordedNaming,
  withDeclarations,
} from "../../project/declarations.js";
import type { Project, Tool } from "../../project/model.js";
import { publishedPath, publishedText } from "../../project/published-file.js";
import { findTool, findVersion } from "../../project/steps.js";
import { valueLiteral } from "../../support/code.js";
import type { Files } from "../../support/files.js";
import { freezeDrafts, recordSteps } from "../publish/freeze.js";
import { pastOf, unversionedOf, type ToolHistory } from "./history.js";

/** The files of the versions that could be published, and the newest version that is then published. */
export type Frozen = { files: Files; upTo: number };

/** By tool name. `targets` has each history under the path of its tool.ts. */
export async function freezeOlderVersions(
  root: string,
  settings: Files,
  targets: Map<string, ToolHistory>,
): Promise<Map<string, Frozen>> {
  const histories = [...targets.values()];
  const drafted = histories.filter(({ existing }) =>
    existing?.versions.some(({ published }) => !published),
  );
  const drafts = await freeze(
    root,
    settings,
    new Map(drafted.map((one) => [one.name, lastOf(one)])),
  );
  const frozen = new Map(
    histories.map((one) => [
      one.name,
      drafts.get(one.name) ?? { files: new Map(), upTo: lastOf(one) },
    ]),
  );

  const overlay: Files = new Map([
    ...settings,
    ...[...drafts.values()].flatMap(({ files }) => [...files]),
  ]);
  const limits = new Map<string, number>();
  for (const [file, history] of targets) {
    if (history.added.length < 2 || frozen.get(history.name)?.upTo !== lastOf(history)) continue;
    overlay.set(file, numberedDefinition(history));
    limits.set(history.name, history.newest - 1);
  }
  for (const [name, { files, upTo }] of await freeze(root, overlay, limits))
    frozen.set(name, { files: new Map([...(frozen.get(name)?.files ?? []), ...files]), upTo });
  return frozen;
}

function lastOf({ existing }: ToolHistory): number {
  return pastOf(existing).at(-1)?.number ?? 0;
}

/** A tool.ts that is never written: it lets all the new versions be planned at once. */
function numberedDefinition(history: ToolHistory): string {
  const versions = Object.fromEntries(
    history.added.map(({ number, contract }) => [number, { ...contract, verbatim: true }]),
  );
  return `export default ${valueLiteral({ name: history.name, unversioned: unversionedOf(history) ?? [], versions })};`;
}

/** Publishes each named tool up to its limit, or up to the first step that needs a decision. */
async function freeze(
  root: string,
  overlay: Files,
  limits: Map<string, number>,
): Promise<Map<string, Frozen>> {
  const frozen = new Map<string, Frozen>();
  if (limits.size === 0) return frozen;
  const { project, problems } = await loadProject(root, overlay);
  const plan = await planProject(project);
  const { entries } = await loadEntries(project, plan);
  for (const [name, limit] of limits) {
    const [tool, planned] = [findTool(project, name), plan.tools.find((one) => one.name === name)];
    frozen.set(name, { files: new Map(), upTo: tool ? (historyOf(tool).at(-1)?.version ?? 0) : 0 });
    if (tool === undefined || planned === undefined || !entries.has(name)) continue;
    const open = planned.steps.find(({ adapter }) => adapter.todos.length > 0);
    const upTo = Math.min(limit, open?.from.version ?? limit);
    const all = freezeDrafts(project, plan, tool);
    const versions = all.versions.map((version, index) =>
      version.number > upTo ? (tool.versions[index] ?? version) : version,
    );
    const partly = { ...all, versions };
    const after = { ...project, tools: project.tools.map((one) => (one === tool ? partly : one)) };
    const faults = [
      ...problems.filter(({ file }) => file === tool.file),
      ...planned.problems,
      ...planned.warnings.filter(blocksPublishing),
      ...findFixtureProblems(after, plan, entries, [partly]).filter(
        ({ code }) => code !== "adapter-unfinished",
      ),
    ];
    if (faults.length > 0) continue;
    const files = newFiles(
      project,
      withDeclarations(after, recordSteps(after, plan, entries, partly)),
    );
    const newest = historyOf(partly).at(-1)?.version ?? 0;
    frozen.set(name, { files, upTo: newest });
  }
  return frozen;
}

/** `unversioned` may still move, so it is left for the user's own publish to record. */
function newFiles(project: Project, tool: Tool): Files {
  const before = findTool(project, tool.name);
  const naming = (before && recordedNaming(historyOf(before))) ?? { tag_key: tool.tagKey };
  return new Map(
    publishedOf(tool)
      .filter((entry) => findVersion(project, entry)?.published === undefined)
      .map((entry) => [
        publishedPath(project.config, tool.folder, entry.version),
        publishedText({ ...entry, naming }),
      ]),
  );
}
