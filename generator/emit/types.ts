import { groupBy } from "../../runtime/core/lists.js";
import type { SchemaObject } from "../../runtime/core/schema-types.js";
import { asObject } from "../../runtime/schema/keywords.js";
import type { Project, Step, Tool, Version } from "../project/model.js";
import { generatedPath, importPath, stepTypes, typeNames, versionTypes } from "../project/names.js";
import { branchesOf, findTool } from "../project/steps.js";
import { docComment, header, keyLiteral } from "../support/code.js";
import { bracketed, declaration, indented } from "../support/layout.js";
import { render } from "../support/templates.js";
import { libraryImports, parsedName, parsedType } from "./parsers.js";
import { withNewestWording } from "./shared-types.js";
import { alternatives, hover } from "./type-text.js";

type Alias = { doc: string; name: string; members: string[] };

/** generated/<tool>/types.ts: every version's types, the adapters' and the handler's. */
export function emitTypes(project: Project, tool: Tool, steps: Step[]): string {
  const newest = tool.versions.at(-1);
  const declare = declarer();
  const aliases = withNewestWording(tool.versions).flatMap((version) =>
    versionAliases(version, declare),
  );
  return render("types", {
    header: header(tool.file),
    library: libraryImports(generatedPath(project.config, tool, "types.ts"), tool),
    splits: steps.some((step) => branchesOf(project, step).length > 0),
    otherTools: importsOfOtherTools(project, tool, steps),
    aliases: aliases.map(({ doc, name, members }) => ({
      doc,
      code: declaration(`export type ${name} =`, members),
    })),
    steps: steps.map((step) => stepSignatures(step, branchesOf(project, step))),
    name: tool.name,
    typeName: newest?.typeName,
    versions: tool.versions.map((version) => ({
      number: version.number,
      members: `input: ${versionTypes(version.typeName, version.number).input}; ${membersOf(version)}`,
    })),
    handler:
      newest && tool.replacedBy === undefined && tool.removed === undefined && handlerTypes(newest),
  });
}

/** The types of the versions that a replacement or a split leads to. */
function importsOfOtherTools(project: Project, tool: Tool, steps: Step[]): object[] {
  const file = generatedPath(project.config, tool, "types.ts");
  const ends = steps.flatMap((step) => [step, ...branchesOf(project, step)]).map(({ to }) => to);
  return [...groupBy([...new Set(ends)], (end) => end.tool)].flatMap(([name, versions]) => {
    const owner = findTool(project, name);
    if (owner === undefined || name === tool.name) return [];
    const types = versions.map(({ typeName, number }) => versionTypes(typeName, number));
    return {
      names: types.flatMap(({ input, result }) => [input, result]).join(", "),
      from: importPath(file, generatedPath(project.config, owner, "types.ts")),
    };
  });
}

function stepSignatures(step: Step, branches: Step[]): ReturnType<typeof stepTypes> {
  const from = versionTypes(step.from.typeName, step.from.number);
  const typesAt = ({ to }: Step): ReturnType<typeof versionTypes> =>
    versionTypes(to.typeName, to.number);
  const signature = (name: string, parameters: string[], returned: string): string =>
    bracketed(`export type ${name} = (`, parameters, `) => ${returned};`);
  const [args, name, { input }] = [`args: ${from.args}`, stepTypes(step).upgrade, typesAt(step)];
  const targets = branches.map((one) => `${keyLiteral(one.to.tool)}: ${typesAt(one).input}`);
  const downgrades = [step, ...branches].map((way) =>
    signature(stepTypes(way).downgrade, [`result: ${typesAt(way).result}`, args], from.result),
  );
  return {
    upgrade:
      branches.length === 0
        ? signature(name, [args], input)
        : signature(name, [args, `sendTo: SendTo<{ ${targets.join("; ")} }>`], `${input} | SentOn`),
    downgrade: downgrades.join("\n"),
  };
}

/** A version as the toolbox's types read it. It is not in generated/index.ts, so that an edit leaves that alone. */
function membersOf(version: Version): string {
  const { args, result } = versionTypes(version.typeName, version.number);
  const parsed = parsedName(version);
  return `args: ${args}; ${parsed === undefined ? "" : `parsed: ${parsed}; `}result: ${result}`;
}

function handlerTypes(version: Version): object {
  const { typeName, number, contract } = version;
  const types = versionTypes(typeName, number);
  const head = `export type ${typeName}Handler<Context = undefined> = Handler<`;
  return {
    typeName,
    ...types,
    number,
    members: membersOf(version),
    entryDoc: indented(docComment(contract.description)),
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
  const printed = new Map<string, Alias[]>();
  return (name, doc, root, filled) => {
    if (root === undefined) return [{ doc, name, members: ["unknown"] }];
    // Versions share schemas, and one with no default reads the same whether filled or not.
    const text = JSON.stringify(root);
    const subject = `${filled && text.includes('"default":')} ${text}`;
    const unnamed = printed.get(subject) ?? aliasesFor("", "", root, filled);
    printed.set(subject, unnamed);
    const key = JSON.stringify(unnamed);
    const earlier = declared.get(key);
    if (earlier !== undefined) return [{ doc, name, members: [earlier] }];
    declared.set(key, name);
    // Only the types of definitions have the name inside them.
    return root.$defs === undefined
      ? unnamed.map(({ members }) => ({ doc, name, members }))
      : aliasesFor(name, doc, root, filled);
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
