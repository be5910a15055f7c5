// Decides who adapts each step, and plans the files. It reads adapters/ and writes nothing.
import { posix } from "node:path";
import { formatPath } from "../../runtime/core/path.js";
import { compareStep } from "../analysis/diff/step.js";
import type { Project, Step, Tool } from "../project/model.js";
import { adapterPath, definitionPath, stepTypes } from "../project/names.js";
import { branchesOf, idOf, stepsOf } from "../project/steps.js";
import { listFolder, readText, withLf } from "../support/files.js";
import { branchExports, deriveBranch, sendOnTodo, type DerivedBranch } from "./branches.js";
import { resolveChanges } from "./changes.js";
import { deriveDowngrade, deriveUpgrade, type Derived } from "./derive.js";
import { effectsOf } from "./effects.js";
import { untouchedStamp } from "./fingerprint.js";
import { undeclaredUnitQuestions } from "./hidden-units.js";
import { inspectAdapter } from "./inspect.js";
import type { Question } from "./intent.js";
import { isWhole, todo, type Mapping } from "./mapping.js";
import {
  emitGenerated,
  emitStub,
  generatedAdaptersPath,
  type Conversion,
  type Direction,
} from "./modules.js";
import { ReturningFields } from "./returning.js";
import type { AdapterPlan, BranchAdapter, Export, Ownership } from "./step-adapter.js";

export type { AdapterPlan, StepAdapter } from "./step-adapter.js";

/** Named like an adapter, if perhaps in the wrong case or language. Other files are helpers. */
const ADAPTER_NAME = /^v\d+-to-(.+-)?v\d+\.[cm]?[jt]sx?$/i;

/** There is no `downgrade` where results need no converting. */
type Derivations = { upgrade: Derived; downgrade: Derived | undefined; branches: DerivedBranch[] };

export async function planAdapters(project: Project, tool: Tool): Promise<AdapterPlan> {
  const planner = new Planner(project, tool);
  for (const step of stepsOf(project, tool)) await planner.add(step);
  return planner.finish();
}

class Planner {
  private readonly plan: AdapterPlan = {
    generated: new Map(),
    stubs: new Map(),
    adapters: [],
    orphans: [],
    problems: [],
    warnings: [],
  };
  private readonly conversions: Conversion[] = [];
  /** The files in adapters/ that no step has claimed yet. */
  private readonly unclaimed: Set<string>;
  private readonly generatedFile: string;

  constructor(
    private readonly project: Project,
    private readonly tool: Tool,
  ) {
    const folder = definitionPath(project.config, tool, "adapters");
    const names = listFolder(project.config.root, folder).filter((name) => ADAPTER_NAME.test(name));
    this.unclaimed = new Set(names.map((name) => posix.join(folder, name)));
    this.generatedFile = generatedAdaptersPath(project.config, tool);
  }

  async add(step: Step): Promise<void> {
    const { config } = this.project;
    const file = adapterPath(config, step);
    const saved = readText(config.root, file);
    const text = saved === undefined ? undefined : withLf(saved);
    const isEdited = text !== undefined && untouchedStamp(text) === undefined;
    this.unclaimed.delete(file);

    const { input, output, problems } = resolveChanges(step);
    const returning = new ReturningFields(this.project, step);
    const { intent, findings } = returning.refuseIgnored(input, isEdited);
    this.plan.problems.push(...problems);
    // gen can make its own adapter refuse the field, but cannot change a hand-written one.
    this.plan[isEdited ? "problems" : "warnings"].push(...findings);
    this.plan.problems.push(...returning.problems(intent));
    this.plan.warnings.push(...returning.undeclared(intent));
    const returningResults = returning.results(output);
    const upgrade = deriveUpgrade(step, intent);
    const downgrade = deriveDowngrade(step, output);
    // The runtime puts a returning field back as a downgrade ends, so such a step must have one.
    const isNeeded =
      downgrade?.mapping.kind !== "carry" ||
      downgrade.openings.length + returningResults.length > 0;
    const branches = branchesOf(this.project, step).map(deriveBranch);
    upgrade.openings.unshift(...branches.map((branch) => sendOnTodo(branch.step)));
    const isSettled = [upgrade, downgrade].every((one) => one === undefined || isFinished(one));
    const needed = { upgrade, downgrade: isNeeded ? downgrade : undefined, branches };

    if (isEdited) {
      upgrade.questions.push(...undeclaredUnitQuestions(step, "input", intent));
      downgrade?.questions.push(...undeclaredUnitQuestions(step, "output", output));
    }

    let ownership: Ownership;
    if (isEdited) ownership = await this.byUser(step, needed, file, text);
    else if (text === undefined && isSettled && !step.custom) ownership = this.byGen(step, needed);
    else
      ownership = await this.byStub(
        step,
        step.custom ? { ...needed, downgrade } : needed,
        file,
        text,
      );
    const effects = effectsOf(step, { input: intent, output }, upgrade, downgrade);
    this.plan.adapters.push({
      ...ownership,
      ...effects,
      returningArguments: returning.arguments(intent),
      returningResults,
    });
  }

  async finish(): Promise<AdapterPlan> {
    if (this.conversions.length > 0) {
      const code = await emitGenerated(this.project, this.tool, this.conversions);
      this.plan.generated.set(this.generatedFile, code);
    }
    return { ...this.plan, orphans: [...this.unclaimed] };
  }

  private byGen(step: Step, { upgrade, downgrade }: Derivations): Ownership {
    return {
      owner: "generated",
      file: this.generatedFile,
      upgrade: this.generate(step, "upgrade", upgrade.mapping),
      ...(downgrade && { downgrade: this.generate(step, "downgrade", downgrade.mapping) }),
      todos: [],
    };
  }

  private async byStub(
    step: Step,
    derivations: Derivations,
    file: string,
    saved?: string,
  ): Promise<Ownership> {
    const conversions = (["upgrade", "downgrade"] as const).flatMap((direction): Conversion[] => {
      const derived = derivations[direction];
      return derived ? [{ ...derived, step, direction, name: direction }] : [];
    });
    const branches = derivations.branches.map(({ step: branch, downgrade }): BranchAdapter => {
      if (downgrade === undefined) return idOf(branch.to);
      const name = branchExports(branch).downgrade;
      conversions.push({ ...downgrade, step: branch, direction: "downgrade", name });
      return { ...idOf(branch.to), downgrade: { file, name } };
    });
    const stub = await emitStub(this.project, step, conversions, saved);
    if (stub !== saved) this.plan.stubs.set(file, stub);
    const { todos } = await inspectAdapter(file, stub);
    return {
      owner: "stub",
      file,
      upgrade: { file, name: "upgrade" },
      ...(derivations.downgrade && { downgrade: { file, name: "downgrade" } }),
      ...(branches.length > 0 && { branches }),
      todos,
    };
  }

  private async byUser(
    step: Step,
    { upgrade, downgrade, branches }: Derivations,
    file: string,
    text: string,
  ): Promise<Ownership> {
    const { exports, todos, problems } = await inspectAdapter(file, text);
    this.plan.problems.push(...problems);
    const ask = (message: string): void => {
      if (!todos.some((one) => one.message === message))
        todos.push({ message, line: text.trimEnd().split("\n").length });
    };
    const ownership: Ownership = { owner: "user", file, upgrade: { file, name: "upgrade" }, todos };
    if (exports.includes("upgradeResult"))
      ownership.upgradeResult = { file, name: "upgradeResult" };

    const questions = [...upgrade.questions];
    if (exports.includes("downgrade")) {
      ownership.downgrade = { file, name: "downgrade" };
      questions.push(...(downgrade?.questions ?? []));
    } else if (downgrade && isFinished(downgrade)) {
      ownership.downgrade = this.generate(step, "downgrade", downgrade.mapping);
    } else if (downgrade) {
      const message = missingDowngrade(step, downgrade, file);
      ownership.downgrade = this.generate(step, "downgrade", todo(message));
      ask(message);
    }

    for (const { step: branch, downgrade: back } of branches) {
      const names = branchExports(branch);
      const adapter: BranchAdapter = idOf(branch.to);
      for (const key of ["downgrade", "upgradeResult"] as const)
        if (exports.includes(names[key])) adapter[key] = { file, name: names[key] };
      if (back !== undefined && adapter.downgrade === undefined) {
        const message = missingDowngrade(branch, back, file, names.downgrade);
        const mapping = isFinished(back) ? back.mapping : todo(message);
        adapter.downgrade = this.generate(branch, "downgrade", mapping, names.downgrade);
        if (!isFinished(back)) ask(message);
      }
      (ownership.branches ??= []).push(adapter);
    }

    // Code cannot answer these two: the runtime needs `as`, and a change of unit must be breaking.
    const needsLine = ({ about }: Question): boolean =>
      about === "drop" || (about === "unit" && compareStep(step).impact !== "breaking");
    for (const { message } of questions.filter(needsLine)) ask(message);
    const tested = questions.filter((question) => !needsLine(question));
    if (tested.length === 0) return ownership;
    return {
      ...ownership,
      questions: tested.map((question) => ({
        side: upgrade.questions.includes(question) ? "input" : "output",
        about:
          question.about === "default" || question.about === "vanishing"
            ? question.about
            : "conversion",
        from: formatPath(question.from),
        to: formatPath(question.to),
        ...(question.values && { values: question.values }),
        message: question.message,
      })),
    };
  }

  private generate(
    step: Step,
    direction: Direction,
    mapping: Mapping,
    stem: string = direction,
  ): Export {
    const name = `${stem}${direction === "upgrade" ? "From" : "To"}V${step.from.number}`;
    this.conversions.push({ step, direction, name, mapping });
    return { file: this.generatedFile, name };
  }
}

function isFinished({ mapping, openings }: Derived): boolean {
  return openings.length === 0 && isWhole(mapping);
}

/** The todo for an edited adapter that exports no `downgrade`, where gen cannot write one. */
function missingDowngrade(
  step: Step,
  { mapping, openings, questions }: Derived,
  file: string,
  name = "downgrade",
): string {
  const reasons = new Set([...openings, ...questions.map(({ message }) => message)]);
  const body = mapping.kind === "carry" ? "(result) => result;" : "(result, args) => ...";
  const declaration = `export const ${name}: ${stepTypes(step).downgrade} = ${body}`;
  return reasons.size === 0
    ? `The output changed too. Add to ${file}: ${declaration}`
    : `${[...reasons].join(" ")} To convert the result, add to ${file}: ${declaration}`;
}
