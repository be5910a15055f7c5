// Decides who adapts each step, and plans the files. It reads adapters/ and writes nothing.
import { posix } from "node:path";
import type { Project, Step, Tool } from "../project/model.js";
import { adapterPath, definitionPath, stepTypes } from "../project/names.js";
import { stepsOf } from "../project/steps.js";
import { listFolder, readText, withLf } from "../support/files.js";
import { resolveChanges } from "./changes.js";
import { deriveDowngrade, deriveUpgrade } from "./derive.js";
import { effectsOf, outputChangesOf } from "./effects.js";
import { untouchedStamp } from "./fingerprint.js";
import { inspectAdapter } from "./inspect.js";
import { isWhole, todo, type Mapping } from "./mapping.js";
import { Wording } from "./messages.js";
import {
  emitGenerated,
  emitStub,
  generatedAdaptersPath,
  type Conversion,
  type Direction,
} from "./modules.js";
import { refuseReturning } from "./returning.js";
import type { AdapterPlan, Export, StepAdapter } from "./step-adapter.js";

export type { AdapterPlan, StepAdapter } from "./step-adapter.js";

/** Named like an adapter, if perhaps in the wrong case or language. Other files are helpers. */
const ADAPTER_NAME = /^v\d+-to-(.+-)?v\d+\.[cm]?[jt]sx?$/i;

type Mappings = { upgrade: Mapping; downgrade: Mapping | undefined };
type Ownership = Pick<
  StepAdapter,
  "owner" | "file" | "upgrade" | "downgrade" | "upgradeResult" | "todos"
>;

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
    const { intent, findings } = refuseReturning(this.project, step, input, isEdited);
    this.plan.problems.push(...problems);
    // gen can make its own adapter refuse, but not a person's.
    this.plan[isEdited ? "problems" : "warnings"].push(...findings);
    const mappings = {
      upgrade: deriveUpgrade(step, intent),
      downgrade: deriveDowngrade(step, output),
    };
    const isSettled = isWhole(mappings.upgrade) && isWhole(mappings.downgrade ?? mappings.upgrade);

    let ownership: Ownership;
    if (isEdited) ownership = await this.byUser(step, mappings, file, text);
    else if (text === undefined && isSettled && !step.custom)
      ownership = this.byGen(step, mappings);
    else ownership = await this.byStub(step, mappings, file, text);
    const effects = effectsOf(mappings.upgrade, intent, step.from.input);
    this.plan.adapters.push({
      ...ownership,
      ...effects,
      output: outputChangesOf(output, step.to.output),
    });
  }

  async finish(): Promise<AdapterPlan> {
    if (this.conversions.length > 0) {
      const code = await emitGenerated(this.project, this.tool, this.conversions);
      this.plan.generated.set(this.generatedFile, code);
    }
    return { ...this.plan, orphans: [...this.unclaimed] };
  }

  private byGen(step: Step, { upgrade, downgrade }: Mappings): Ownership {
    return {
      owner: "generated",
      file: this.generatedFile,
      upgrade: this.generate(step, "upgrade", upgrade),
      ...(converts(downgrade) && { downgrade: this.generate(step, "downgrade", downgrade) }),
      todos: [],
    };
  }

  private async byStub(
    step: Step,
    mappings: Mappings,
    file: string,
    saved?: string,
  ): Promise<Ownership> {
    const { upgrade, downgrade } = mappings;
    const asksMeaning = step.to.tool === step.from.tool && step.to.declaredImpact === "breaking";
    const opening = asksMeaning ? new Wording(step, "input").meaning() : undefined;
    const conversions: Conversion[] = [
      { step, direction: "upgrade", name: "upgrade", mapping: upgrade, opening },
    ];
    const goesBack = downgrade !== undefined && (converts(downgrade) || step.custom);
    if (goesBack)
      conversions.push({ step, direction: "downgrade", name: "downgrade", mapping: downgrade });

    const fresh = await emitStub(this.project, step, conversions);
    // A stub that is up to date keeps the layout that the user's formatter gave it.
    const isCurrent = saved !== undefined && untouchedStamp(saved) === untouchedStamp(fresh);
    if (!isCurrent) this.plan.stubs.set(file, fresh);
    const { todos } = await inspectAdapter(file, isCurrent ? saved : fresh);
    return {
      owner: "stub",
      file,
      upgrade: { file, name: "upgrade" },
      ...(goesBack && { downgrade: { file, name: "downgrade" } }),
      todos,
    };
  }

  private async byUser(
    step: Step,
    { downgrade }: Mappings,
    file: string,
    text: string,
  ): Promise<Ownership> {
    const { exports, todos, problems } = await inspectAdapter(file, text);
    this.plan.problems.push(...problems);
    const ownership: Ownership = { owner: "user", file, upgrade: { file, name: "upgrade" }, todos };
    if (exports.includes("upgradeResult"))
      ownership.upgradeResult = { file, name: "upgradeResult" };
    if (exports.includes("downgrade"))
      return { ...ownership, downgrade: { file, name: "downgrade" } };
    if (!converts(downgrade)) return ownership;
    if (isWhole(downgrade))
      return { ...ownership, downgrade: this.generate(step, "downgrade", downgrade) };
    const declaration = `export const downgrade: ${stepTypes(step).downgrade} = (result, args) => ...`;
    const message = `The output changed too. Add to ${file}: ${declaration}`;
    return {
      ...ownership,
      downgrade: this.generate(step, "downgrade", todo(message)),
      todos: [...todos, { message, line: text.trimEnd().split("\n").length }],
    };
  }

  private generate(step: Step, direction: Direction, mapping: Mapping): Export {
    const name = `${direction}${direction === "upgrade" ? "From" : "To"}V${step.from.number}`;
    this.conversions.push({ step, direction, name, mapping });
    return { file: this.generatedFile, name };
  }
}

function converts(downgrade: Mapping | undefined): downgrade is Mapping {
  return downgrade !== undefined && downgrade.kind !== "carry";
}
