// All that eval settles before it asks the model anything.
import { sameJson } from "../../../runtime/core/json.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import { loadProject } from "../../load/project.js";
import { PlanCache } from "../../plan/cache.js";
import { loadCatalog, planProject } from "../../plan/plan.js";
import { inputError, stopOn, type Problem } from "../../support/problem.js";
import { Arm } from "./arm.js";
import { CaseFault } from "./case-fault.js";
import { readCases, type Case, type ChatMessage } from "./cases/index.js";
import { withoutDraftRemovals, withRenamedValues } from "./catalog.js";
import { messagesFor } from "./history.js";
import { liftKey, type Key } from "./keys/key.js";
import { ARMS, byArm, chooseLists, type ByArm, type ListOptions } from "./lists.js";
import { Versions } from "./versions.js";

export type ReadyCase = { source: Case; key: Key | null; messages: ByArm<ChatMessage[]> };

export type Prepared = {
  arms: ByArm<Arm>;
  cases: ReadyCase[];
  /** Cases for a tool that only the candidate has. As gains, they would hide its losses. */
  skipped: Case[];
  /** How many lines repeat an earlier case. */
  repeated: number;
};

/** Uses the definitions and adapters as they are now, whatever state generated/ is in. */
export async function prepare(root: string, file: string, options: ListOptions): Promise<Prepared> {
  const sources = await readCases(file);
  const { project, problems: inDefinitions } = await loadProject(root);
  const cache = new PlanCache();
  const plan = await planProject(project, { reuse: (tool) => cache.reuse(project, tool) });
  // Exit code 1 is for the verdict.
  stopOn([...inDefinitions, ...plan.problems].map((each) => ({ ...each, unreadable: true })));
  const catalog = withoutDraftRemovals(await loadCatalog(project, plan), project);
  const versions = new Versions(withRenamedValues(catalog, plan), options.agent);
  const lists = chooseLists(project, versions, options);
  for (const arm of ARMS) if (lists[arm].size === 0) throw emptyList(arm);
  const arms = {
    baseline: await Arm.open(catalog, lists.baseline),
    candidate: await Arm.open(catalog, lists.candidate),
  };

  const problems: Problem[] = [];
  const ready = sources.flatMap((source): ReadyCase[] => {
    try {
      const key = source.expect && liftKey(source.expect, versions, lists);
      const messages = byArm((arm) => messagesFor(lists[arm], source.messages, versions));
      return [{ source, key, messages }];
    } catch (error) {
      if (!(error instanceof CaseFault)) throw error;
      const { message, remedy } = error;
      const { line } = source;
      problems.push({ code: "invalid-case", file, line, message, remedy, unreadable: true });
      return [];
    }
  });
  stopOn(problems);

  const isComparable = ({ key }: ReadyCase): boolean => key?.arms.includes("baseline") ?? true;
  const cases = ready.filter(isComparable);
  if (cases.length === 0) {
    const message = "Every case expects a tool that only the candidate lists.";
    const remedy = "Add cases for the other tools, to see whether the new one takes their calls.";
    throw inputError({ code: "invalid-case", file, message, remedy });
  }
  requireDifference(arms, cases);
  return {
    arms,
    cases,
    skipped: ready.filter((each) => !isComparable(each)).map(({ source }) => source),
    repeated: sources.reduce((sum, { repeatedAt }) => sum + repeatedAt.length, 0),
  };
}

function emptyList(arm: string): ToolpinError {
  const message = `The ${arm} lists no tool. Publish a version first, or give pins with --${arm}.`;
  return new ToolpinError("invalid_options", message);
}

/** To pass would let through a change that was published already, and so never measured. */
function requireDifference({ baseline, candidate }: ByArm<Arm>, cases: ReadyCase[]): void {
  // Not `sameJson`: a model can tell the order of fields.
  const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  if (!isSame(baseline.tools, candidate.tools)) return;
  if (cases.some(({ messages }) => !isSame(messages.baseline, messages.candidate))) return;
  const reason = sameJson(baseline.pins, candidate.pins)
    ? "Both arms have the same pins. Add a draft, or choose versions with --baseline or --candidate, such as --baseline search@1."
    : "The arms' versions differ only in what these cases do not show the model, such as a tool's output.";
  throw new ToolpinError("invalid_options", `There is nothing to compare. ${reason}`);
}
