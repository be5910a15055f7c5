// Steps that change the name under which a tool is listed, and so switch off rules keyed by that name.
import { printable } from "../../../runtime/core/text.js";
import type { Project, Step } from "../../project/model.js";
import { shownTool } from "../../project/shown.js";
import { findRecord, findTool } from "../../project/steps.js";
import { majorsOf } from "./step.js";

export type NameChange = { from: string; to: string };

/**
 * Nothing under `stable`, where a tool has one name for life, or for a step that is already published.
 * `majors` are those of the step's own tool.
 */
export function nameChangeOf(
  project: Project,
  step: Step,
  majors: number[],
): NameChange | undefined {
  const { scheme } = project.config;
  const owner = findTool(project, step.to.tool);
  if (scheme === "stable" || owner === undefined || findRecord(step) !== undefined)
    return undefined;
  const ownersMajors = owner.name === step.tool.name ? majors : majorsOf(owner);
  const from = shownTool(scheme, step.tool, step.from, majors).name;
  const to = shownTool(scheme, owner, step.to, ownersMajors).name;
  return from === to ? undefined : { from, to };
}

type Quote = (text: string) => string;

export function describeNameChange({ from, to }: NameChange, quote: Quote = printable): string {
  return `The listed name changes from ${quote(from)} to ${quote(to)}.`;
}

/** Said once, after all the name changes of a report. */
export function nameChangeAdvice(quote: Quote = printable): string {
  return `Allow-lists, deny-lists, approval rules and prompts that use an old name do not match the new one. Update them, or key rules on the tool with ${quote("authorize")} and ${quote("approve")}. With ${quote('"scheme": "stable"')}, a new version keeps its tool's name.`;
}
