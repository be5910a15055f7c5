import type { Impact } from "../../runtime/define.js";
import type { Json } from "../../runtime/json.js";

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
