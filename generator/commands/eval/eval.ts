// Shows a model both lists, case by case, and compares what it does.
import { ARMS, type ArmName, type ByArm, type ListOptions } from "./lists.js";
import { openModel, type Model, type ModelOptions } from "./model/index.js";
import { prepare, type Prepared, type ReadyCase } from "./prepare.js";
import { summarise, type CaseRun, type EvalReport, type Requests } from "./summary.js";
import { isError, runTrial, type Ask, type ProviderError, type Trial } from "./trial.js";

export type Forecast = {
  model: string;
  cases: number;
  trials: number;
  total: number;
  cached: number;
};

export type EvalOptions = ListOptions & {
  model: ModelOptions & { concurrency: number };
  trials: number;
  margin: number;
  /** Before the first request. A refused call adds one more to these. */
  onForecast?: (forecast: Forecast) => void;
  /** Counts each arm's trials, with their retries. */
  onProgress?: (progress: { done: number; total: number; errors: number }) => void;
};

export async function evaluate(
  root: string,
  file: string,
  options: EvalOptions,
): Promise<EvalReport> {
  const prepared = await prepare(root, file, options);
  const model = await openModel({ root, ...options.model });
  options.onForecast?.(forecast(prepared, model, options.trials));
  const { runs, requests } = await runCases(prepared, model, options);
  const { trials, margin } = options;
  return summarise(prepared, runs, { model: model.label, trials, margin, requests });
}

function forecast({ arms, cases }: Prepared, model: Model, trials: number): Forecast {
  let cached = 0;
  for (const { messages } of cases)
    for (const arm of ARMS)
      for (let trial = 0; trial < trials; trial += 1)
        if (model.isCached({ messages: messages[arm], tools: arms[arm].tools }, trial)) cached += 1;
  const total = cases.length * trials * ARMS.length;
  return { model: model.label, cases: cases.length, trials, total, cached };
}

async function runCases(
  { arms, cases }: Prepared,
  model: Model,
  { trials, onProgress, model: { concurrency } }: EvalOptions,
): Promise<{ runs: CaseRun[]; requests: Requests }> {
  const requests: Requests = { sent: 0, cached: 0 };
  const progress = { done: 0, total: cases.length * trials * ARMS.length, errors: 0 };

  async function runArm(
    ready: ReadyCase,
    arm: ArmName,
    trial: number,
  ): Promise<Trial | ProviderError> {
    const ask: Ask = async (request) => {
      const answer = await model.ask(request, trial);
      requests[answer.ok && answer.cached ? "cached" : "sent"] += 1;
      return answer;
    };
    const outcome = await runTrial(ask, arms[arm], ready.messages[arm], ready.key);
    progress.done += 1;
    if (isError(outcome)) progress.errors += 1;
    onProgress?.({ ...progress });
    return outcome;
  }

  /** Both arms are asked at once, so that a provider's drift touches them alike. They take turns to be first. */
  async function runPair(
    ready: ReadyCase,
    trial: number,
    isSwapped: boolean,
  ): Promise<ByArm<Trial | ProviderError>> {
    const [a, b] = isSwapped ? (["candidate", "baseline"] as const) : ARMS;
    const [first, second] = await Promise.all([runArm(ready, a, trial), runArm(ready, b, trial)]);
    return isSwapped
      ? { baseline: second, candidate: first }
      : { baseline: first, candidate: second };
  }

  const runs = cases.map((ready): CaseRun => ({ ready, pairs: [] }));
  function* everyTrial(): Generator<[run: CaseRun, trial: number, isSwapped: boolean]> {
    for (const [index, run] of runs.entries())
      for (let trial = 0; trial < trials; trial += 1) yield [run, trial, (index + trial) % 2 === 1];
  }
  // The workers share one generator, which the first error closes for all of them.
  const queue = everyTrial();
  const work = async (): Promise<void> => {
    for (const [run, trial, isSwapped] of queue)
      run.pairs[trial] = await runPair(run.ready, trial, isSwapped);
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, progress.total) }, work));
  return { runs, requests };
}
