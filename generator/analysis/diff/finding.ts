import type { Impact } from "../../../runtime/core/changes.js";
import type { Json } from "../../../runtime/core/json.js";
import { show } from "../describe.js";
import { impactOf, type RuleId } from "./rules.js";

export type Side = "input" | "output";

/** One difference between two versions, as `toolpin diff --json` prints it. */
export type Finding = {
  /** A permanent id, listed in docs/compatibility.md. */
  rule: string;
  impact: Impact;
  side: Side | "tool";
  /** Empty for the whole value, or the tool itself. */
  path: string;
  message: string;
  /** A whole value, checked with ajv, that one version accepts and the other refuses. */
  witness?: Json;
  /** Breaking only because it could not be proved safe. */
  unproved?: true;
  /** A line for `changes` that would declare a likely rename. */
  suggestion?: string;
};

export type Comparison = { impact: Impact | "none"; findings: Finding[] };

/** Worst first. */
export const IMPACTS: readonly Impact[] = ["breaking", "behavioural", "additive"];

export function worstImpact(impacts: (Impact | "none" | undefined)[]): Impact | "none" {
  return IMPACTS.find((impact) => impacts.includes(impact)) ?? "none";
}

/** A finding about a whole side, or the tool itself. */
export function findingOf(rule: RuleId, side: Finding["side"], message: string): Finding {
  return { rule, impact: impactOf(rule, side), side, path: "", message };
}

const LONGEST_WITNESS = 400;

/** What people are shown below a finding's message. */
export function asidesOf({
  side,
  witness,
  suggestion,
}: Finding): { label: string; text: string }[] {
  const label =
    side === "input" ? "An older call that is refused" : "A result that older callers refuse";
  return [
    ...(witness === undefined ? [] : [{ label, text: show(witness, LONGEST_WITNESS) }]),
    ...(suggestion === undefined
      ? []
      : [{ label: "If this is a rename, add to changes", text: suggestion }]),
  ];
}
