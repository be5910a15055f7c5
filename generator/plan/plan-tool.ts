import { readPath, startsWith } from "../../runtime/core/path.js";
import { planAdapters } from "../adapters/plan.js";
import type { StepAdapter } from "../adapters/step-adapter.js";
import { renderChangelog } from "../analysis/diff/changelog.js";
import { nameChangeOf } from "../analysis/diff/listed-name.js";
import { compareStep, majorsOf } from "../analysis/diff/step.js";
import { areDisjoint } from "../analysis/prove.js";
import { emitFixtureTests } from "../emit/fixtures/test-files.js";
import { joinModules, movedAdapter } from "../emit/join-modules.js";
import { emitModelJson } from "../emit/model-json.js";
import { emitToolEntry } from "../emit/tool-entry.js";
import { emitTypes } from "../emit/types.js";
import { emitValidators } from "../emit/validators.js";
import { findHistoryProblems } from "../load/history-rules.js";
import type { Project, Step, Tool } from "../project/model.js";
import { generatedPath } from "../project/names.js";
import { findRecord, idOf, stepsOf } from "../project/steps.js";
import { header } from "../support/code.js";
import type { Problem } from "../support/problem.js";
import { findHeaderProblems } from "./header-problems.js";
import type { ToolPlan } from "./plan.js";
import { findSchemaWarnings } from "./schema-warnings.js";

/** All that gen derives from one tool. It reads the tool's adapters, and writes nothing. */
export async function planTool(project: Project, tool: Tool): Promise<ToolPlan> {
  const { config } = project;
  const steps = stepsOf(project, tool);
  const compared = steps.map((step) => ({ step, ...compareStep(step) }));
  const majors = majorsOf(tool, compared);
  const { adapters, orphans, problems, ...derived } = await planAdapters(project, tool);
  const headers = findHeaderProblems(tool);
  const json = emitModelJson(config, tool, majors);
  const path = (name: string): string => generatedPath(config, tool, name);

  const entry = emitToolEntry(config, tool, adapters, majors);
  const isJoined = config.scheme === "stable" && tool.versions.length > 0;
  const generated: [string, string][] = [];
  if (isJoined) {
    const validators = emitValidators(tool, true);
    const derivedCode = derived.generated.get(path("adapters.ts"));
    generated.push([path("index.ts"), joinModules({ entry, validators, adapters: derivedCode })]);
  } else {
    generated.push([path("index.ts"), entry], ...derived.generated);
    if (tool.versions.length > 0) generated.push([path("validators.ts"), emitValidators(tool)]);
  }
  if (tool.versions.length > 0) {
    generated.push(
      [path("types.ts"), emitTypes(project, tool, steps)],
      [path("CHANGELOG.md"), `<!-- ${header(tool.file)} -->\n\n${renderChangelog(tool, compared)}`],
      ...json.files,
      ...emitFixtureTests(project, tool, adapters),
    );
  }
  const placed = isJoined
    ? adapters.map((adapter) => movedAdapter(adapter, path("adapters.ts"), path("index.ts")))
    : adapters;
  return {
    name: tool.name,
    generated,
    stubs: [...derived.stubs],
    majors,
    steps: compared.flatMap(({ step, impact, findings }, index) => {
      const [from, to] = [idOf(step.from), idOf(step.to)];
      const nameChange = nameChangeOf(project, step, majors);
      const adapter: StepAdapter | undefined = placed[index];
      const convertedInPlace = findConvertedInPlace(step);
      return adapter === undefined
        ? []
        : [
            {
              from,
              to,
              isDraft: findRecord(step) === undefined,
              impact,
              findings,
              adapter,
              nameChange,
              convertedInPlace,
            },
          ];
    }),
    orphans,
    problems: [
      ...problems,
      ...headers.problems,
      ...findAmbiguousVersions(tool),
      ...findHistoryProblems(project, tool, majors, compared),
    ],
    warnings: [
      ...derived.warnings,
      ...json.warnings,
      ...headers.warnings,
      ...findSchemaWarnings(tool),
    ],
  };
}

function findConvertedInPlace({ from, to, changes }: Step): string[] {
  if (to.published !== undefined || to.tool !== from.tool) return [];
  const ofInput = changes.filter(({ side }) => side === "input");
  const renamed = ofInput.flatMap((change) =>
    change.kind === "renamed" ? [change.from, change.to] : [],
  );
  return ofInput
    .flatMap((change) => (change.kind === "converted" ? [change.path] : []))
    .filter((path) => !renamed.some((name) => startsWith(readPath(path), readPath(name))));
}

/** A call under the bare name must fit at most one of the `unversioned` versions. */
function findAmbiguousVersions({ file, unversioned, versions }: Tool): Problem[] {
  const listed = versions.filter(({ number }) => unversioned.includes(number));
  return listed.flatMap((first, index) =>
    listed
      .slice(index + 1)
      .filter((second) => !areDisjoint(first.input, second.input))
      .map((second): Problem => ({
        code: "unversioned-ambiguous",
        file,
        at: ["unversioned"],
        message: `A call under the bare name may fit both v${first.number} and v${second.number}: it is not proved that none does.`,
        remedy:
          "List one of them, or only versions that each require a field which the other refuses.",
      })),
  );
}
