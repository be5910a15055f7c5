import { asObject } from "../../runtime/schema/keywords.js";
import type { SchemaObject } from "../../runtime/schema/types.js";
import type { Config, Step, Tool, Version } from "../model.js";
import { generatedPath, importPath, stepTypes, typeNames, versionTypes } from "../names.js";
import { docComment } from "./code.js";
import { header } from "./header.js";
import { formatCode, render } from "./render.js";
import { hover, typeText } from "./type-text.js";

type Alias = { doc: string; name: string; type: string };

/** generated/<tool>/types.ts: every version's types, the adapters' and the handler's. */
export function emitTypes(
  config: Config,
  tool: Tool,
  steps: Step[],
  successor: Tool | undefined,
): Promise<string> {
  const file = generatedPath(config, tool, "types.ts");
  const newest = tool.versions.at(-1);
  const target = steps.at(-1)?.to;
  const declare = declarer();
  return formatCode(
    render("types", {
      header: header(tool.file),
      replacement: successor &&
        target && {
          ...versionTypes(target.typeName, target.number),
          from: importPath(file, generatedPath(config, successor, "types.ts")),
        },
      aliases: tool.versions.flatMap((version) => versionAliases(version, declare)),
      steps: steps.map((step) => ({
        ...stepTypes(step),
        from: versionTypes(step.from.typeName, step.from.number),
        to: versionTypes(step.to.typeName, step.to.number),
      })),
      handler: newest &&
        tool.replacedBy === undefined && {
          typeName: newest.typeName,
          doc: docComment(newest.contract.description),
          ...versionTypes(newest.typeName, newest.number),
        },
    }),
  );
}

type Declare = (
  name: string,
  doc: string,
  root: SchemaObject | undefined,
  filled: boolean,
) => Alias[];

function versionAliases(version: Version, declare: Declare): Alias[] {
  const { args, input, result } = versionTypes(version.typeName, version.number);
  const sent = `What a v${version.number} caller sends, before defaults are filled in.`;
  return [
    ...declare(args, docComment(version.contract.description), version.input, true),
    ...declare(input, docComment(sent), version.input, false),
    ...declare(result, docComment(version.output?.description), version.output, false),
  ];
}

/** A type that reads the same as an earlier one becomes an alias of it, so long histories stay short. */
function declarer(): Declare {
  const declared = new Map<string, string>();
  return (name, doc, root, filled) => {
    if (root === undefined) return [{ doc, name, type: "unknown" }];
    const key = JSON.stringify(aliasesFor("", "", root, filled));
    const earlier = declared.get(key);
    if (earlier !== undefined) return [{ doc, name, type: earlier }];
    declared.set(key, name);
    return aliasesFor(name, doc, root, filled);
  };
}

function aliasesFor(name: string, doc: string, root: SchemaObject, filled: boolean): Alias[] {
  const bodies = Object.entries(root.$defs ?? {});
  const suffixes = typeNames(bodies.map(([key]) => key));
  const definitions = new Map([...suffixes].map(([key, suffix]) => [key, `${name}_${suffix}`]));
  const context = { root, definitions, filled };
  return [
    { doc, name, type: typeText(root, context) },
    ...bodies.map(([key, body]) => ({
      doc: hover(asObject(body)),
      name: definitions.get(key) ?? key,
      type: typeText(body, context),
    })),
  ];
}
