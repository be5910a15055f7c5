import type { Export, StepAdapter } from "../adapters/step-adapter.js";
import type { Config, Tool } from "../model.js";
import { generatedPath, importPath } from "../names.js";
import { valueLiteral } from "./code.js";
import { header } from "./header.js";
import { formatCode, render } from "./render.js";

/** generated/<tool>/index.ts: ties the validators and adapters into the runtime's `ToolEntry`. */
export function emitToolEntry(
  config: Config,
  tool: Tool,
  adapters: StepAdapter[],
  majors: number[],
): Promise<string> {
  const file = generatedPath(config, tool, "index.ts");
  const modules = new Map<string, string>();
  if (tool.versions.length > 0)
    modules.set(generatedPath(config, tool, "validators.ts"), "validators");

  const versions = tool.versions.map(({ number }, index) => {
    const reference = ({ file: source, name }: Export): string => {
      const isGenerated = source === generatedPath(config, tool, "adapters.ts");
      modules.set(source, isGenerated ? "adapters" : `fromV${number}`);
      return `${modules.get(source)}.${name}`;
    };
    const adapter = adapters[index];
    return { number, major: majors[index], next: adapter && stepFields(adapter, reference) };
  });

  const { name, title, annotations, _meta, unversioned, replacedBy } = tool;
  const facts = Object.entries({
    name,
    title,
    annotations,
    _meta,
    unversioned,
    replacedBy: replacedBy && { tool: replacedBy.tool, version: replacedBy.version },
    tombstones: tool.tombstones.map(({ version, major, replacedBy }) => ({
      version,
      major,
      replacedBy,
    })),
  }).filter(([, value]) => isWorthWriting(value));
  const imports = [...modules].map(([source, name]) => ({ name, from: importPath(file, source) }));
  return formatCode(
    render("tool", {
      header: header(tool.file),
      imports,
      facts: facts.map(([key, content]) => ({ name: key, content })),
      versions,
    }),
  );
}

function stepFields(adapter: StepAdapter, reference: (target: Export) => string): string {
  const { upgrade, downgrade, upgradeResult, renames, backfills, ignores, output } = adapter;
  const derived = adapter.owner === "generated" || undefined;
  const data = Object.entries({ derived, renames, backfills, ignores, output }).filter(
    ([, value]) => isWorthWriting(value),
  );
  return [
    ...Object.entries({ upgrade, downgrade, upgradeResult }).flatMap(([key, target]) =>
      target === undefined ? [] : [`${key}: ${reference(target)}`],
    ),
    ...data.map(([key, value]) => `${key}: ${valueLiteral(value)}`),
  ].join(", ");
}

function isWorthWriting(value: unknown): boolean {
  return Array.isArray(value) ? value.length > 0 : value !== undefined;
}
