// Reading and editing a user's tool.ts. This module loads ts-morph, so import it dynamically.
import {
  Node,
  Project,
  SyntaxKind,
  VariableDeclarationKind,
  type ArrayLiteralExpression,
  type Expression,
  type ImportSpecifier,
  type ObjectLiteralExpression,
  type SourceFile,
  type Statement,
} from "ts-morph";
import { stringLiteral, unusedName } from "../code.js";
import { readText } from "../files.js";
import { ProblemsError } from "../problem.js";
import { formatCode } from "../templates.js";
import { indentOf, spliced, type Splice } from "./splice.js";

/**
 * Edits splice text, so the rest of the file keeps its comments and layout, and new lines take its
 * indentation and line ends. Every edit invalidates the nodes that were read before it.
 */
export class ToolSource {
  readonly source: SourceFile;

  constructor(
    readonly file: string,
    text: string,
  ) {
    const project = new Project({ useInMemoryFileSystem: true, skipLoadingLibFiles: true });
    this.source = project.createSourceFile("tool.ts", text);
  }

  static open(root: string, file: string): ToolSource {
    return new ToolSource(file, readText(root, file) ?? "");
  }

  get text(): string {
    return this.source.getFullText();
  }

  /** The argument of `defineTool`. Throws a `ProblemsError` if it is not written out in this file. */
  definition(): ObjectLiteralExpression {
    const exported = this.source.getExportAssignments()[0]?.getExpression();
    const value = this.resolve(exported);
    const argument = Node.isCallExpression(value) ? this.resolve(value.getArguments()[0]) : value;
    return this.expectObject(argument, "The default export is not a defineTool({ ... }) call");
  }

  versions(): ObjectLiteralExpression {
    const value = this.resolve(fieldValue(this.definition(), "versions"));
    return this.expectObject(value, '"versions" is not an object');
  }

  /** Looks through brackets, `as`, `satisfies` and the names of this file's constants. */
  resolve(node: Node | undefined): Node | undefined {
    const seen = new Set<Node>();
    let current = node;
    while (current !== undefined && !seen.has(current)) {
      seen.add(current);
      if (Node.isIdentifier(current)) current = this.constants().get(current.getText()) ?? current;
      else current = unwrapped(current);
    }
    return current;
  }

  /** The array that a node stands for, if each of its `length` items is written out. */
  listOf(node: Node | undefined, length: number): ArrayLiteralExpression | undefined {
    const list = this.resolve(node);
    if (!Node.isArrayLiteralExpression(list)) return undefined;
    const items = list.getElements();
    return items.length === length && !items.some(Node.isSpreadElement) ? list : undefined;
  }

  /** The values of the top-level constants, by name. */
  constants(): Map<string, Expression> {
    const declarations = this.source
      .getVariableStatements()
      .filter((statement) => statement.getDeclarationKind() === VariableDeclarationKind.Const)
      .flatMap((statement) => statement.getDeclarations());
    return new Map(
      declarations.flatMap((declaration) => {
        const value = declaration.getInitializer();
        return value && Node.isIdentifier(declaration.getNameNode())
          ? [[declaration.getName(), value] as const]
          : [];
      }),
    );
  }

  /** Every name that the file declares or refers to; a new constant must avoid them all. */
  namesInUse(): Set<string> {
    const names = this.source.getDescendantsOfKind(SyntaxKind.Identifier).filter((name) => {
      const parent = name.getParent();
      const labels = Node.isPropertyAssignment(parent) || Node.isPropertyAccessExpression(parent);
      return !labels || parent.getNameNode() !== name;
    });
    return new Set(names.map((name) => name.getText()));
  }

  /** What this file calls a module's export, if it imports it. */
  importedAs(module: string, name: string): string | undefined {
    const found = this.importsFrom(module).find(
      (entry) => entry.getName() === name && !entry.isTypeOnly(),
    );
    return found && (found.getAliasNode()?.getText() ?? name);
  }

  /** The same, but the import is added if it is missing. */
  ensureImport(module: string, name: string): string {
    const found = this.importedAs(module, name);
    if (found !== undefined) return found;

    const local = unusedName(name, this.namesInUse(), "");
    const specifier = local === name ? name : `${name} as ${local}`;
    const last = this.importsFrom(module).at(-1);
    const start = this.source.getStatements()[0]?.getStart() ?? 0;
    if (last !== undefined) this.insert(last.getEnd(), `, ${specifier}`);
    else this.insert(start, `import { ${specifier} } from ${stringLiteral(module)};\n`);
    return local;
  }

  /** The top-level statement that holds the versions. They can use what is declared above it. */
  versionsStatement(): Statement {
    const start = this.versions().getStart();
    const statement = this.source.getStatements().find((each) => each.getEnd() > start);
    if (statement === undefined) throw new Error("The versions are outside every statement.");
    return statement;
  }

  /** Adds statements above the versions, and above the comment that introduces those. */
  async declare(code: string): Promise<void> {
    const statement = this.versionsStatement();
    const start = statement.getLeadingCommentRanges()[0]?.getPos() ?? statement.getStart();
    this.insert(start, `${this.reindent(await formatCode(code), "")}\n`);
  }

  /** Adds `number: code` after the last version. */
  async appendVersion(number: number, code: string): Promise<void> {
    // Formatted at its usual depth, so that lines break where they would in the whole file.
    const nested = await formatCode(`tool({\nversions: {\n${number}: ${code},\n},\n});`);
    const entry = nested.split("\n").slice(2, -3).join("\n").replace(/^ {4}/gm, "");
    const versions = this.versions();
    const outer = indentOf(versions);
    const last = versions.getProperties().at(-1);
    const comma = versions.compilerNode.properties.hasTrailingComma ? undefined : last?.getEnd();
    const indent = last?.isFirstNodeOnLine() ? indentOf(last) : outer + this.indentUnit();
    const close = versions.getEnd() - 1;
    const end = this.text.slice(0, close).trimEnd().length;
    const closesOnOwnLine = this.text.slice(end, close).includes("\n");
    const lines = `\n${this.reindent(entry, indent)}${closesOnOwnLine ? "" : `\n${outer}`}`;
    this.replace(end, closesOnOwnLine ? end : close, lines);
    if (comma !== undefined) this.insert(comma, ",");
  }

  private insert(position: number, text: string): void {
    this.replace(position, position, text);
  }

  private replace(start: number, end: number, text: string): void {
    const newText = this.withLineEnds(text);
    // Unlike `replaceText`, this writes the text exactly as given.
    this.source.applyTextChanges([{ span: { start, length: end - start }, newText }]);
  }

  /** The text that several edits would give. The file and its nodes stay as they are. */
  textAfter(splices: Splice[]): string {
    const edits = splices.map((splice) => ({ ...splice, text: this.withLineEnds(splice.text) }));
    return spliced(this.text, edits);
  }

  /** An expression laid out as this file would have it, to start at `column` of a line with `indent`. */
  async layOut(code: string, indent: string, column: number): Promise<string> {
    // Formatted at its own depth and column, so that lines break where they would in the file.
    const depth = Math.round(indent.length / this.indentUnit().length);
    const target = "x".repeat(Math.max(1, column - 1));
    const nested = await formatCode(`${"{".repeat(depth)}${target} = ${code};${"}".repeat(depth)}`);
    const statement = nested.slice(nested.indexOf("=") + 1, nested.lastIndexOf(";")).trim();
    const flat = statement.replace(new RegExp(`\\n {${depth * 2}}`, "g"), "\n");
    return this.requote(this.reindent(flat, indent).trimStart());
  }

  private requote(code: string): string {
    const [first] = this.source.getImportDeclarations();
    if (first?.getModuleSpecifier().getText().startsWith("'") !== true) return code;
    return code.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, (literal) =>
      literal.includes("'") ? literal : `'${literal.slice(1, -1)}'`,
    );
  }

  private withLineEnds(text: string): string {
    return text.replace(/\r?\n/g, this.text.includes("\r\n") ? "\r\n" : "\n");
  }

  private importsFrom(module: string): ImportSpecifier[] {
    return this.source
      .getImportDeclarations()
      .filter((entry) => entry.getModuleSpecifierValue() === module && !entry.isTypeOnly())
      .flatMap((entry) => entry.getNamedImports());
  }

  indentUnit(): string {
    const [first] = this.definition().getProperties();
    return (first && indentOf(first)) || "  ";
  }

  /** From Prettier's two spaces to this file's own step. */
  private reindent(code: string, indent: string): string {
    const unit = this.indentUnit();
    return code.replace(/^(?: {2})*(?=.)/gm, (spaces) => indent + unit.repeat(spaces.length / 2));
  }

  private expectObject(node: Node | undefined, fault: string): ObjectLiteralExpression {
    if (Node.isObjectLiteralExpression(node)) return node;
    throw this.notEditable(
      node,
      `${fault} that is written out in this file, so toolpin cannot edit it.`,
      "Write it as defineTool({ name, versions: { 1: { ... } } }), or edit it by hand.",
    );
  }

  notEditable(node: Node | undefined, message: string, remedy: string): ProblemsError {
    const [file, line] = [this.file, node?.getStartLineNumber() ?? 1];
    return new ProblemsError([{ code: "tool-not-editable", file, line, message, remedy }]);
  }
}

/** What is inside any brackets, `as` and `satisfies`. */
export function unwrapped(node: Node): Node {
  const wraps =
    Node.isParenthesizedExpression(node) ||
    Node.isAsExpression(node) ||
    Node.isSatisfiesExpression(node);
  return wraps ? unwrapped(node.getExpression()) : node;
}

/** A field's key as JavaScript reads it, or `undefined` for a spread, a method or a computed key. */
export function fieldKey(field: Node): string | undefined {
  if (Node.isShorthandPropertyAssignment(field)) return field.getName();
  if (!Node.isPropertyAssignment(field)) return undefined;
  const name = field.getNameNode();
  const key = Node.isComputedPropertyName(name) ? name.getExpression() : name;
  if (Node.isStringLiteral(key) || Node.isNumericLiteral(key)) return String(key.getLiteralValue());
  return key === name ? name.getText() : undefined;
}

/** What is written for one key of an object literal. */
export function fieldValue(object: ObjectLiteralExpression, key: string): Expression | undefined {
  const field = object.getProperties().findLast((each) => fieldKey(each) === key);
  if (Node.isShorthandPropertyAssignment(field)) return field.getNameNode();
  return Node.isPropertyAssignment(field) ? field.getInitializer() : undefined;
}
