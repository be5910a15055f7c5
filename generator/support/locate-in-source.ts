// Follows a path in an evaluated definition back through the TypeScript that built it.
import { posix } from "node:path";
import { Node, Project, type CallExpression, type Identifier, type SourceFile } from "ts-morph";
import { fieldKey, unwrapped } from "./edit/tool-source.js";
import { readText } from "./files.js";
import { positionOf } from "./json-file.js";

type Keys = (string | number)[];
type Place = { file: string; line: number; column: number };

/** The keyword that each TypeBox call keeps its first argument under. */
const FIRST_ARGUMENT = new Map([
  ["Object", ["properties"]],
  ["Array", ["items"]],
  ["Tuple", ["items", "prefixItems"]],
  ["Union", ["anyOf"]],
  ["Intersect", ["allOf"]],
  ["Not", ["not"]],
]);

/** Calls whose result has the shape of their first argument. */
const WRAPPERS = new Set([
  "defineTool",
  "defineAgents",
  "Optional",
  "Readonly",
  "ReadonlyOptional",
  "Partial",
  "Required",
  "Recursive",
  "Unsafe",
  "withChanges",
]);

const MAX_HOPS = 500;

export function sourceLocator(root: string): (file: string, at: Keys) => Place | undefined {
  const project = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true });
  const files = new Map<SourceFile, string>();
  const opened = new Map<string, SourceFile>();

  function open(file: string): SourceFile | undefined {
    const text = opened.has(file) ? undefined : readText(root, file);
    if (text !== undefined) {
      const source = project.createSourceFile(`${opened.size}.ts`, text);
      opened.set(file, source);
      files.set(source, file);
    }
    return opened.get(file);
  }

  /** A constant's value, here or in the project file that it is imported from. */
  function valueOf(name: Identifier): Node | undefined {
    const source = name.getSourceFile();
    const local = source.getVariableDeclaration(name.getText())?.getInitializer();
    if (local !== undefined) return local;
    const imported = source
      .getImportDeclarations()
      .flatMap((declaration) => declaration.getNamedImports())
      .find(
        (specifier) =>
          (specifier.getAliasNode()?.getText() ?? specifier.getName()) === name.getText(),
      );
    const from = imported?.getImportDeclaration().getModuleSpecifierValue();
    if (imported === undefined || from?.startsWith(".") !== true) return undefined;
    const file = posix.join(
      posix.dirname(files.get(source) ?? ""),
      `${from.replace(/\.[jt]s$/, "")}.ts`,
    );
    return open(file)?.getVariableDeclaration(imported.getName())?.getInitializer();
  }

  /** The deepest node on the way to `at`, and how many keys are left over. */
  function follow(start: Node, at: Keys): { node: Node; left: number } {
    let [node, keys] = [start, at];
    for (let hops = 0; keys.length > 0 && hops < MAX_HOPS; hops += 1) {
      const next: [Node | undefined, number] = Node.isIdentifier(node)
        ? [valueOf(node), 0]
        : inside(node, keys);
      if (next[0] === undefined) break;
      node = next[0];
      keys = keys.slice(next[1]);
    }
    return { node, left: keys.length };
  }

  return (file, at) => {
    const source = open(file);
    if (source === undefined) return undefined;
    let node: Node = source.getExportAssignments()[0]?.getExpression() ?? source;
    // A short definition has its one version's keys at the top.
    const isShort = at[0] === "versions" && follow(node, ["input"]).left === 0;
    const keys = isShort ? (at.length > 2 ? at.slice(2) : ["input"]) : at;
    node = follow(node, keys).node;
    const holder = node.getSourceFile();
    return {
      file: files.get(holder) ?? file,
      ...positionOf(holder.getFullText(), node.getStart()),
    };
  };
}

/** The part of `node` that leads to `keys`, and how many of them that takes up. */
function inside(node: Node, keys: Keys): [Node | undefined, used: number] {
  const key = String(keys[0]);
  if (Node.isCallExpression(node)) return insideCall(node, key);
  if (Node.isArrayLiteralExpression(node)) return [node.getElements()[Number(key)], 1];
  if (Node.isObjectLiteralExpression(node)) {
    const fields = node.getProperties();
    const field = fields.findLast((each) => fieldKey(each) === key);
    return field === undefined ? [fields.findLast(Node.isSpreadAssignment), 0] : [field, 1];
  }
  if (Node.isPropertyAssignment(node)) return [node.getInitializer(), 0];
  if (Node.isShorthandPropertyAssignment(node)) return [node.getNameNode(), 0];
  if (Node.isArrowFunction(node)) return [node.getBody(), 0];
  if (Node.isSpreadAssignment(node)) return [node.getExpression(), 0];
  return [unwrapped(node) === node ? undefined : unwrapped(node), 0];
}

function insideCall(call: CallExpression, key: string): [Node | undefined, used: number] {
  const name = call.getExpression().getText().split(".").at(-1) ?? "";
  const given = call.getArguments();
  if (WRAPPERS.has(name)) return [given[0], 0];
  if (FIRST_ARGUMENT.get(name)?.includes(key) === true) return [given[0], 1];
  if (name === "Record" && key === "patternProperties") return [given[1], 2];
  const options = given.at(-1);
  return [
    Node.isObjectLiteralExpression(options) && (given.length > 1 || name !== "Object")
      ? options
      : undefined,
    0,
  ];
}
