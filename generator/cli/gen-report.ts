import { listed, plural, printable, quote } from "../../runtime/core/text.js";
import { describeNameChange, nameChangeAdvice } from "../analysis/diff/listed-name.js";
import type { Generation } from "../commands/gen/generate.js";
import type { StepPlan } from "../plan/plan.js";
import type { Tool } from "../project/model.js";
import { locateProblems } from "../support/locate.js";
import { paragraphs } from "../support/table.js";
import { formatProblem, problemJson, type Report } from "./report.js";

const MAX_FINDINGS = 6;

const ADAPTER_STATES = {
  generated: "adapter generated",
  stub: "adapter stub",
  user: "your adapter",
};

/** Only the steps that this run changed are shown; what is left to do is always shown. */
export async function generationReport({
  project,
  plan,
  written,
  removed,
  edited,
}: Generation): Promise<Report> {
  const warnings = await locateProblems(project.config.root, plan.warnings);
  const steps = plan.tools.flatMap((tool) => tool.steps);
  const todos = steps.flatMap(({ adapter }) =>
    adapter.todos.map((todo) => ({ file: adapter.file, ...todo })),
  );
  const orphans = plan.tools.flatMap((tool) => tool.orphans);
  const stubs = [...plan.stubs.keys()];
  const isUnfinished = (stub: string): boolean => todos.some(({ file }) => file === stub);

  const versions = project.tools.reduce((count, tool) => count + tool.versions.length, 0);
  const outcome =
    written.length + removed.length === 0
      ? `${project.config.generated}/ is up to date`
      : `wrote ${plural(written.length, "file")}${removed.length > 0 ? ` and removed ${removed.length}` : ""} in ${project.config.generated}/`;
  const sections = [
    [...edited.flatMap(stepLines), ...project.tools.flatMap(removalLines)],
    edited.some(({ nameChange }) => nameChange) ? [nameChangeAdvice()] : [],
    ...warnings.map((warning) => [formatProblem({ ...warning, code: `warning: ${warning.code}` })]),
    ...steps.flatMap(conversionAdvice),
    headed("Stubs written:", stubs.filter(isUnfinished)),
    headed(
      "Adapters written, with nothing left to fill in:",
      stubs.filter((stub) => !isUnfinished(stub)),
    ),
    headed("Adapters that no step uses; delete them if they are not needed:", orphans),
    headed(
      "Left to do:",
      todos.map(({ file, line, message }) => `${file}:${line}: ${message}`),
    ),
    [`${plural(project.tools.length, "tool")}, ${plural(versions, "version")}: ${outcome}.`],
  ];
  return {
    exitCode: 0,
    text: paragraphs(sections),
    json: {
      ok: true,
      written,
      removed,
      stubs,
      orphans,
      todos,
      steps: steps.map(stepJson),
      warnings: warnings.map(problemJson),
    },
  };
}

/** Said until the removal is published. */
function removalLines({ name, removed, replacedBy, versions }: Tool): string[] {
  const newest = versions.at(-1);
  if (removed === undefined || replacedBy !== undefined || newest === undefined) return [];
  if (newest.published?.removed === removed) return [];
  return [printable(`${name}: removed (breaking). Calls are told: ${JSON.stringify(removed)}`)];
}

function conversionAdvice({ to, convertedInPlace }: StepPlan): string[][] {
  return convertedInPlace.map((path) => [
    printable(
      `${quote(path)} has a new meaning in ${to.tool} v${to.version} and the same name, so tsc may not flag the code that reads it.`,
    ),
    "Update the handler and any limit in authorize or approve, or rename the field before you publish.",
  ]);
}

function headed(heading: string, items: string[]): string[] {
  return items.length === 0 ? [] : [heading, ...items.map((item) => `  ${item}`)];
}

function stepLines({ from, to, impact, findings, adapter, nameChange }: StepPlan): string[] {
  const target = to.tool === from.tool ? `v${to.version}` : `${to.tool} v${to.version}`;
  const shown = findings.slice(0, MAX_FINDINGS).map(({ side, message }) => {
    const needsSide = side === "output" && !message.startsWith("The result");
    return `  ${needsSide ? "In the result: " : ""}${message}`;
  });
  const more = findings.length - shown.length;
  const isComplete = adapter.owner === "stub" && adapter.todos.length === 0;
  const state = isComplete ? "adapter complete" : ADAPTER_STATES[adapter.owner];
  // The answer to a todo, such as `converted`, can make the step a break.
  const mayBreak = adapter.owner === "stub" && !isComplete && impact !== "breaking";
  const effect = mayBreak ? "may be breaking" : impact;
  const heading = printable(`${from.tool} v${from.version} -> ${target}: ${effect}, ${state}`);
  // One shared field may be reworded in every tool, so a reword takes one line.
  if (findings.length > 0 && findings.every(({ rule }) => rule === "description-changed")) {
    const places = findings.map(({ side, path }) =>
      side === "tool" ? "the description" : path === "" ? `the ${side}` : quote(path),
    );
    const reworded = printable(`Reworded: ${listed([...new Set(places)], MAX_FINDINGS)}.`);
    return [`${heading}. ${reworded}${nameChange ? ` ${describeNameChange(nameChange)}` : ""}`];
  }
  return [
    heading,
    ...shown,
    ...(more > 0 ? [`  ${more} more, in the tool's CHANGELOG.md`] : []),
    ...(nameChange ? [`  ${describeNameChange(nameChange)}`] : []),
  ];
}

function stepJson({ from, to, impact, findings, adapter, nameChange }: StepPlan): object {
  return {
    from,
    to,
    impact,
    changes: findings,
    listed_name: nameChange,
    adapter: { owner: adapter.owner, file: adapter.file },
  };
}
