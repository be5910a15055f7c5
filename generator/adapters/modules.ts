// The text of the modules that hold adapters: a tool's generated one, and a step's stub.
import { compareText } from "../../runtime/core/json.js";
import type { Config, Project, Step, Tool, Version } from "../project/model.js";
import {
  adapterPath,
  generatedPath,
  importPath,
  stepTypes,
  versionTypes,
} from "../project/names.js";
import { findTool } from "../project/steps.js";
import { header, oneLine, stringLiteral } from "../support/code.js";
import { bracketed } from "../support/layout.js";
import { render } from "../support/templates.js";
import { branchExports } from "./branches.js";
import { stamp, tokensOf, untouchedStamp } from "./fingerprint.js";
import { laidOut } from "./laid-out.js";
import type { Mapping } from "./mapping.js";
import { versionLabels } from "./messages.js";
import { printLambda } from "./print.js";
import type { Need } from "./variables.js";

export type Direction = "upgrade" | "downgrade";

/** One exported function. */
export type Conversion = {
  step: Step;
  direction: Direction;
  name: string;
  mapping: Mapping;
  /** Todos that have no place in the mapping, and are put before it. */
  openings?: string[];
};

export function generatedAdaptersPath(config: Config, tool: Tool): string {
  return generatedPath(config, tool, "adapters.ts");
}

export function emitGenerated(
  project: Project,
  tool: Tool,
  conversions: Conversion[],
): Promise<string> {
  const file = generatedAdaptersPath(project.config, tool);
  return laidOut(printModule(project, tool, file, `// ${header(tool.file)}`, conversions));
}

/** A `saved` stub that is up to date comes back as it is, in the layout of the user's formatter. */
export async function emitStub(
  project: Project,
  step: Step,
  conversions: Conversion[],
  saved?: string,
): Promise<string> {
  const [older, newer] = versionLabels(step).map(oneLine);
  const subject = step.from.tool === step.to.tool ? `${oneLine(step.from.tool)} ${older}` : older;
  const heading = `// Adapts ${subject} to ${newer}. Yours to edit: after any edit, gen never overwrites it.`;
  const file = adapterPath(project.config, step);
  const isSaved = (stub: string): boolean =>
    saved !== undefined && untouchedStamp(saved) === untouchedStamp(stub);
  const code = printModule(project, step.tool, file, heading, conversions);
  // A fingerprint ignores layout, so most stubs are found to be up to date with no formatting.
  const fresh = stamp(isSaved(stamp(code)) ? code : await laidOut(code));
  return saved !== undefined && isSaved(fresh) ? saved : fresh;
}

function printModule(
  project: Project,
  tool: Tool,
  file: string,
  heading: string,
  conversions: Conversion[],
): string {
  const needs = new Set<Need>();
  const imports = new Map<Tool, Set<string>>();
  const use = (owner: Tool, type: string): void => {
    imports.set(owner, (imports.get(owner) ?? new Set<string>()).add(type));
  };
  const functions = conversions.map((conversion) => {
    const { step, direction, name } = conversion;
    const type = stepTypes(step)[direction];
    const code = printConversion(conversion, needs);
    use(tool, type);
    const words = new Set(tokensOf(code));
    for (const version of [step.from, step.to]) {
      const owner = findTool(project, version.tool) ?? tool;
      for (const used of Object.values(typesOf(version))) if (words.has(used)) use(owner, used);
    }
    return {
      name,
      type,
      code,
      takesArgs: name === "downgrade" || name === branchExports(step).downgrade,
    };
  });
  return render("adapters", {
    heading,
    signals: (["refuse", "todo"] as const).filter((need) => needs.has(need)).join(", "),
    imports: [...imports].map(([owner, types]) => {
      const from = importPath(file, generatedPath(project.config, owner, "types.ts"));
      return bracketed(
        "import type { ",
        [...types].toSorted(compareText),
        ` } from ${stringLiteral(from)};`,
      );
    }),
    functions,
    undeclared: needs.has("undeclared"),
    sortedJson: needs.has("sortedJson"),
    absent: needs.has("absent"),
    proved: needs.has("proved"),
  });
}

function printConversion(conversion: Conversion, needs: Set<Need>): string {
  const { step, direction, mapping, openings } = conversion;
  const signature =
    direction === "upgrade"
      ? { parameter: "args", slot: { name: "next", type: typesOf(step.to).input } }
      : { parameter: "result", slot: { name: "older", type: typesOf(step.from).result } };
  const { parameter, body } = printLambda({ mapping, path: [], openings, ...signature }, needs);
  // The body of a split opens with its todos, and whoever settles them needs `sendTo`.
  return direction === "upgrade" && step.splitsInto?.length
    ? `(${parameter}, sendTo) => ${body.replace("{", "{\nvoid sendTo;")}`
    : `(${parameter}) => ${body}`;
}

function typesOf({ typeName, number }: Version): ReturnType<typeof versionTypes> {
  return versionTypes(typeName, number);
}
