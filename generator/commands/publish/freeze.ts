// What publishing makes of a project, worked out in memory.
import { sameJson } from "../../../runtime/core/json.js";
import type { Outcome } from "../../../runtime/operations/fixtures/index.js";
import { callFixtures, fixturesToFreeze, resultFixtures } from "../../emit/fixtures/select.js";
import type { Plan } from "../../plan/plan.js";
import { adaptedSteps, runnerFor, type Entries } from "../../plan/run-fixtures.js";
import type { Project, Tool, Version } from "../../project/model.js";
import type { Fixture, PublishedVersion, StepRecord } from "../../project/published-file.js";
import { idOf, needsRecording, recordHolder } from "../../project/steps.js";

/** A copy of the tool with its drafts published, as yet without records. */
export function freezeDrafts({ config }: Project, plan: Plan, tool: Tool): Tool {
  const planned = plan.tools.find(({ name }) => name === tool.name);
  const freeze = (version: Version, index: number): PublishedVersion => {
    const incoming = planned?.steps[index - 1];
    const major = planned?.majors[index];
    if (major === undefined) throw new Error(`${tool.name}@${version.number} was not planned.`);
    return {
      ...idOf(version),
      ...(incoming && { impact: incoming.impact }),
      major,
      hash: version.hash,
      contract: version.contract,
      fixtures: { calls: callFixtures(version), results: resultFixtures(config, tool, version) },
      records: [],
    };
  };
  const versions = tool.versions.map((version, index) => ({
    ...version,
    published: version.published ?? freeze(version, index),
  }));
  return { ...tool, versions };
}

/** A copy of the tool without its records, and with the fixtures that were added since frozen too. */
export function reopenRecords({ config }: Project, tool: Tool): Tool {
  const versions = tool.versions.map((version): Version => {
    if (version.published === undefined) return version;
    const fixtures = fixturesToFreeze(config, tool, version);
    const { replacement: _replacement, ...kept } = version.published;
    return { ...version, published: { ...kept, fixtures, records: [] } };
  });
  return { ...tool, versions };
}

/** A copy of the tool with a whole record of each step. What was recorded has passed its test. */
export function recordSteps(project: Project, plan: Plan, entries: Entries, tool: Tool): Tool {
  const made = adaptedSteps(project, plan, [tool]).flatMap((adapted) => {
    const { step } = adapted;
    const runner = needsRecording(step) && runnerFor(project, entries, adapted);
    if (!runner) return [];
    const results = runner.takesResults ? step.to.published?.fixtures.results : [];
    const record: StepRecord = {
      from: idOf(step.from),
      to: idOf(step.to),
      calls: outcomes(step.from.published?.fixtures.calls, ({ value }) =>
        runner.outcome("call", value),
      ),
      results: outcomes(results, ({ value }) => runner.outcome("result", value)),
    };
    return [{ holder: recordHolder(step), record }];
  });
  const versions = tool.versions.map((version): Version => {
    const { published } = version;
    if (published === undefined) return version;
    const added = made.filter(({ holder }) => holder === version).map(({ record }) => record);
    // A replacement that now points elsewhere leaves a record which nothing reads.
    const kept = published.records.filter(
      ({ from }) => !added.some((record) => sameJson(record.from, from)),
    );
    return { ...version, published: { ...published, records: [...kept, ...added] } };
  });
  return { ...tool, versions };
}

function outcomes(
  fixtures: Fixture[] | undefined,
  run: (fixture: Fixture) => Outcome | undefined,
): Record<string, Outcome> {
  return Object.fromEntries(
    (fixtures ?? []).flatMap((fixture) => {
      const outcome = run(fixture);
      return outcome === undefined ? [] : [[fixture.name, outcome]];
    }),
  );
}
