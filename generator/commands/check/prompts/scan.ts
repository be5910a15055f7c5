// All that is stale in one text.
import type { Plan } from "../../../plan/plan.js";
import type { Project } from "../../../project/model.js";
import { findNamesakes, isUsedAsTool } from "./context.js";
import { findExamples } from "./examples.js";
import { RenamedFields, type Finding } from "./fields.js";
import { findMentions } from "./mentions.js";
import { ToolNames } from "./names.js";
import { normalise } from "./text.js";
import { findToolLists } from "./tool-lists.js";

export type PlacedFinding = Omit<Finding, "offset"> & { line: number; column: number };

/** Gives the function that lists a text's findings in order, but for those that a comment keeps. */
export function promptScanner(
  project: Project,
  plan: Plan,
  now: number,
): (source: string) => PlacedFinding[] {
  const names = new ToolNames(project, plan, now);
  const namesakes = findNamesakes(names);
  const fields = new RenamedFields(plan);

  return (source) => {
    const text = normalise(source);
    const mentions = findMentions(text, names, project.config.prompts.servers);
    if (mentions.length === 0) return [];
    const examples = findExamples(text, mentions);
    const called = new Set(
      examples.flatMap(({ mention, keys, isLoose }) => (isLoose || !keys[0] ? [] : [mention])),
    );
    const lists = findToolLists(text).toReversed();
    const staleNames = mentions.flatMap((mention): Finding[] => {
      const { name, meaning, start, offset, hasServer } = mention;
      if (meaning.fault === undefined || (meaning.isOwnName && !hasServer)) return [];
      while ((lists.at(-1)?.end ?? Infinity) <= start) lists.pop();
      const next = lists.at(-1);
      const list = next !== undefined && next.start <= start ? next : undefined;
      const isCalled = called.has(mention) && text[mention.end] !== "(";
      const isTool = isCalled || isUsedAsTool(text, mention, list, namesakes);
      return isTool ? [{ ...meaning.fault, word: name, offset }] : [];
    });
    return place(text, [...staleNames, ...examples.flatMap((example) => fields.findIn(example))]);
  };
}

function place(text: string, findings: Finding[]): PlacedFinding[] {
  const waiting = findings.toSorted((a, b) => b.offset - a.offset);
  const placed: PlacedFinding[] = [];
  let start = 0;
  let previous = "";
  for (const [index, line] of text.split("\n").entries()) {
    const isKept =
      /toolpin-ignore(?!-next-line)/.test(line) || previous.includes("toolpin-ignore-next-line");
    for (
      let next = waiting.at(-1);
      next && next.offset < start + line.length;
      next = waiting.at(-1)
    ) {
      const { offset, ...finding } = next;
      if (!isKept) placed.push({ ...finding, line: index + 1, column: offset - start + 1 });
      waiting.pop();
    }
    start += line.length + 1;
    previous = line;
  }
  return placed;
}
