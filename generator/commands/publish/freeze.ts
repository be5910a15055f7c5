// What publishing makes of a project, worked out in memory.
import { sameJson } from "../../../runtime/core/json.js";
import type { FixtureRunner, Outcome } from "../../../runtime/operations/fixtures/index.js";
import { deferredSamples, fixturesToFreeze } from "../../emit/fixtures/select.js";
import type { Plan, StepPlan } from "../../plan/plan.js";
import { adaptedSteps, runnerFor, type Entries } from "../../plan/run-fixtures.js";
import type { Project, Step, Tool, Version } from "../../project/model.js";
import type { Fixture, PublishedVersion, StepRecord } from "../../project/published-file.js";
import { branchesOf, idOf, needsRecording, recordHolder } from "../../project/steps.js";

/** A copy of the tool with its drafts published, as yet without records. */
export function freezeDrafts({ config }: Project, plan: Plan, tool: Tool): Tool {
  const planned = plan.tools.find(({ name }) => name === tool.name);
  const freeze = (version: Version, index: number): PublishedVersion => {
    const incoming = planned?.steps[index - 1];
    const major = planned?.majors[index];
    if (major === undefined) throw new Error(`${tool.name}@${version.number} was not planned.`);
    const deferred = (incoming !== undefined && onlyPassesOn(incoming)) || undefined;
    return {
      ...idOf(version),
      ...(incoming && { impact: incoming.impact }),
      major,
      hash: version.hash,
      contract: version.contract,
      fixtures: fixturesToFreeze(config, tool, version, deferred),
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
    return [{ holder: recordHolder(step), record: recordOf(project, step, runner) }];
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

function recordOf(project: Project, step: Step, runner: FixtureRunner): StepRecord {
  const { from, to, splitsInto } = step;
  const callSamples = deferredSamples(from, "calls");
  const resultSamples = runner.takesResults ? deferredSamples(to, "results") : undefined;
  const samples = {
    ...(callSamples && { calls: callSamples }),
    ...(resultSamples && { results: resultSamples }),
  };
  const calls = [...(from.published?.fixtures.calls ?? []), ...(samples.calls ?? [])];
  const results = runner.takesResults
    ? [...(to.published?.fixtures.results ?? []), ...(samples.results ?? [])]
    : [];
  const ends = { from: idOf(from), to: idOf(to) };
  const comesThrough = (side: "call" | "result", { value }: Fixture): boolean =>
    sameJson(runner.outcome(side, value), runner.unchangedOutcome(side, value));
  const isUnchanged =
    to.published?.fixtures.deferred &&
    splitsInto === undefined &&
    calls.every((call) => comesThrough("call", call)) &&
    results.every((result) => comesThrough("result", result));
  if (isUnchanged) return { ...ends, calls: {}, results: {}, unchanged: true };
  const branchSamples = branchesOf(project, step).flatMap(({ to: target }) => {
    const deferred = from.output && deferredSamples(target, "results");
    return deferred ? [[target.tool, deferred] as const] : [];
  });
  return {
    ...ends,
    ...((samples.calls ?? samples.results) && { samples }),
    ...(branchSamples.length > 0 && { branch_samples: Object.fromEntries(branchSamples) }),
    calls: outcomes(calls, ({ value }) => runner.outcome("call", value)),
    results: {
      ...outcomes(results, ({ value }) => runner.outcome("result", value)),
      ...runner.branchOutcomes(),
    },
  };
}

/** Whether gen adapts the step with nothing to rename, fill in, drop or convert. */
function onlyPassesOn({ impact, adapter }: StepPlan): boolean {
  const { owner, downgrade, renames, backfills, ignores, drops, values, converts } = adapter;
  const effects = [renames, backfills, ignores, drops, values, converts].flat();
  return impact !== "breaking" && owner === "generated" && !downgrade && effects.length === 0;
}

function outcomes(
  fixtures: Fixture[],
  run: (fixture: Fixture) => Outcome | undefined,
): Record<string, Outcome> {
  return Object.fromEntries(
    fixtures.flatMap((fixture) => {
      const outcome = run(fixture);
      return outcome === undefined ? [] : [[fixture.name, outcome]];
    }),
  );
}
