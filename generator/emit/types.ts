import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { asObject } from "../../runtime/schema/keywords.js";
import type { Config, Step, Tool, Version } from "../project/model.js";
import { generatedPath, importPath, stepTypes, typeNames, versionTypes } from "../project/names.js";
import { docComment, header } from "../support/code.js";
import { bracketed, declaration } from "../support/layout.js";
import { render } from "../support/templates.js";
import { libraryImports, parsedName, parsedType } from "./parsers.js";
import { withNewestWording } from "./shared-types.js";
import { alternatives, hover } from "./type-text.js";

type Alias = { doc: string; name: string; members: string[] };

/** generated/<tool>/types.ts: every version's types, the adapters' and the handler's. */
export function emitTypes(
  config: Config,
  tool: Tool,
  steps: Step[],
  successor: Tool | undefined,
): string {
  const file = generatedPath(config, tool, "types.ts");
  const newest = tool.versions.at(-1);
  const target = steps.at(-1)?.to;
  const declare = declarer();
  const aliases = withNewestWording(tool.versions).flatMap((version) =>
    versionAliases(version, declare),
  );
  return render("types", {
    header: header(tool.file),
    library: libraryImports(file, tool),
    replacement: successor &&
      target && {
        ...versionTypes(target.typeName, target.number),
        from: importPath(file, generatedPath(config, successor, "types.ts")),
      },
    aliases: aliases.map(({ doc, name, members }) => ({
      doc,
      code: declaration(`export type ${name} =`, members),
    })),
    steps: steps.map(stepSignatures),
    handler:
      newest && tool.replacedBy === undefined && tool.removed === undefined && handlerTypes(newest),
  });
}

function stepSignatures(step: Step): ReturnType<typeof stepTypes> {
  const names = stepTypes(step);
  const from = versionTypes(step.from.typeName, step.from.number);
  const to = versionTypes(step.to.typeName, step.to.number);
  const signature = (name: string, parameters: string[], returned: string): string =>
    bracketed(`export type ${name} = (`, parameters, `) => ${returned};`);
  return {
    upgrade: signature(names.upgrade, [`args: ${from.args}`], to.input),
    downgrade: signature(
      names.downgrade,
      [`result: ${to.result}`, `args: ${from.args}`],
      from.result,
    ),
  };
}

function handlerTypes(version: Version): object {
  const { typeName, number, contract } = version;
  const types = versionTypes(typeName, number);
  const head = `export type ${typeName}Handler<Context = undefined> = Handler<`;
  return {
    typeName,
    ...types,
    args: parsedName(version) ?? types.args,
    doc: docComment(contract.description),
    code: bracketed(head, [`${typeName}Args`, `${typeName}Result`, "Context"], ">;", ""),
  };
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
  const parsed = parsedName(version);
  const parsedDoc = docComment(`What a v${version.number} handler gets: the output of its schema.`);
  return [
    ...(parsed ? [{ doc: parsedDoc, name: parsed, members: [parsedType(version)] }] : []),
    ...declare(args, docComment(version.contract.description), version.input, true),
    ...declare(input, docComment(sent), version.input, false),
    ...declare(result, docComment(version.output?.description), version.output, false),
  ];
}

/** A type that reads the same as an earlier one becomes an alias of it, so long histories stay short. */
function declarer(): Declare {
  const declared = new Map<string, string>();
  return (name, doc, root, filled) => {
    if (root === undefined) return [{ doc, name, members: ["unknown"] }];
    const key = JSON.stringify(aliasesFor("", "", root, filled));
    const earlier = declared.get(key);
    if (earlier !== undefined) return [{ doc, name, members: [earlier] }];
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
    { doc, name, members: alternatives(root, context) },
    ...bodies.map(([key, body]) => ({
      doc: hover(asObject(body)),
      name: definitions.get(key) ?? key,
      members: alternatives(body, context),
    })),
  ];
}
