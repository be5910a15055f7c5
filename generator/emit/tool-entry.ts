import { TAG_KEYS } from "../../runtime/core/catalog.js";
import { metadataOf } from "../../runtime/core/metadata.js";
import type { Export, StepAdapter } from "../adapters/step-adapter.js";
import { onlyRewords } from "../analysis/diff/rewording.js";
import type { Config, Tool } from "../project/model.js";
import { generatedPath, importPath } from "../project/names.js";
import { Expression, header } from "../support/code.js";
import { field } from "../support/layout.js";
import { render } from "../support/templates.js";
import { libraryImports, parserCode } from "./parsers.js";

/** generated/<tool>/index.ts: ties the validators and adapters into the runtime's `ToolEntry`. */
export function emitToolEntry(
  config: Config,
  tool: Tool,
  adapters: StepAdapter[],
  majors: number[],
): string {
  const file = generatedPath(config, tool, "index.ts");
  const modules = new Map<string, string>();
  if (tool.versions.length > 0)
    modules.set(generatedPath(config, tool, "validators.ts"), "validators");

  const isReworded = (index: number): boolean =>
    majors[index] === majors[index - 1] &&
    adapters[index - 1]?.owner === "generated" &&
    onlyRewords(tool.versions[index - 1], tool.versions[index]);

  const versions = tool.versions.map((version, index) => {
    const { number, untagged } = version;
    const reference = ({ file: source, name }: Export): Expression => {
      const isGenerated = source === generatedPath(config, tool, "adapters.ts");
      modules.set(source, isGenerated ? "adapters" : `fromV${number}`);
      return new Expression(`${modules.get(source)}.${name}`);
    };
    const adapter = adapters[index];
    return {
      version: number,
      major: majors[index],
      untagged,
      reworded: isReworded(index) || undefined,
      compiled: new Expression(`validators.v${number}`),
      parser: parserCode(version),
      next: adapter && stepFields(adapter, reference),
    };
  });

  const { name, unversioned, tagKey, replacedBy } = tool;
  const facts = worthWriting({
    name,
    ...metadataOf(tool),
    unversioned,
    removed: tool.removed,
    tagKey: tagKey === TAG_KEYS[0] ? undefined : tagKey,
    replacedBy: replacedBy && { tool: replacedBy.tool, version: replacedBy.version },
    tombstones: tool.tombstones.map(({ version, major, hash, replacedBy, splits_into }) => ({
      version,
      major,
      hash,
      replacedBy,
      splitsInto: splits_into?.map((target) => target.tool),
    })),
  });
  const imports = [...modules].map(([source, name]) => ({ name, from: importPath(file, source) }));
  const fields = Object.entries({ ...facts, versions }).map(([key, value]) => field(key, value));
  return render("tool", {
    header: header(tool.file),
    imports,
    fields,
    library: libraryImports(file, tool),
  });
}

function stepFields(adapter: StepAdapter, reference: (target: Export) => Expression): object {
  const { upgrade, downgrade, upgradeResult, renames, backfills, ignores, drops, output } = adapter;
  const { values, converts, changesMeaning } = adapter;
  const isDerived = adapter.owner === "generated";
  return worthWriting({
    upgrade: reference(upgrade),
    downgrade: downgrade && reference(downgrade),
    upgradeResult: upgradeResult && reference(upgradeResult),
    branches: adapter.branches?.map((branch) =>
      worthWriting({
        ...branch,
        downgrade: branch.downgrade && reference(branch.downgrade),
        upgradeResult: branch.upgradeResult && reference(branch.upgradeResult),
      }),
    ),
    derived: isDerived || undefined,
    renames,
    backfills,
    ignores,
    drops,
    // A generated adapter has these in its code.
    ...(!isDerived && { values, converts, changesMeaning: changesMeaning || undefined }),
    output,
    returningArguments: adapter.returningArguments,
    returningResults: adapter.returningResults,
  });
}

function worthWriting(fields: Record<string, unknown>): Record<string, unknown> {
  const says = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : value !== undefined;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => says(value)));
}
