// Removing the declarations that an edit left without a use.
import { Node, SyntaxKind, type Identifier } from "ts-morph";
import { spliced } from "./splice.js";
import { ToolSource } from "./tool-source.js";

/** What becomes of the comments that touch a removed statement. */
type Comments = "keep" | "drop";

/** `edited` without what only the removed text used. What was unused before is the user's to keep. */
export function withoutUnused(original: ToolSource, edited: string, comments: Comments): string {
  const spare = new Set(unusedNames(original).map((name) => name.getText()));
  let text = edited;
  for (;;) {
    const name = unusedNames(new ToolSource(original.file, text)).find(
      (each) => !spare.has(each.getText()),
    );
    if (name === undefined) return text;
    text = without(text, removable(name), comments);
  }
}

function unusedNames({ source }: ToolSource): Identifier[] {
  const declared = source.getStatements().flatMap(privateNames);
  const owners = new Map(declared.map((name) => [name.getText(), name.getParent()]));
  const used = new Set<string>();
  for (const name of source.getDescendantsOfKind(SyntaxKind.Identifier)) {
    const owner = owners.get(name.getText());
    if (owner === undefined || isLabel(name) || owner.containsRange(name.getPos(), name.getEnd()))
      continue;
    used.add(name.getText());
  }
  return declared.filter((name) => !used.has(name.getText()));
}

function isLabel(name: Identifier): boolean {
  const parent = name.getParent();
  const hasLabel =
    Node.isPropertyAssignment(parent) ||
    Node.isPropertyAccessExpression(parent) ||
    Node.isPropertySignature(parent) ||
    Node.isParameterDeclaration(parent);
  return hasLabel && parent.getNameNode() === name;
}

/** The names that a statement declares and does not export. */
function privateNames(statement: Node): Identifier[] {
  let names: (Node | undefined)[] = [];
  if (Node.isExportable(statement) && statement.hasExportKeyword()) return [];
  if (Node.isImportDeclaration(statement)) {
    const named = statement.getNamedImports().map((one) => one.getAliasNode() ?? one.getNameNode());
    names = [...named, statement.getDefaultImport(), statement.getNamespaceImport()];
  } else if (Node.isVariableStatement(statement)) {
    names = statement.getDeclarations().flatMap((declaration) => {
      const name = declaration.getNameNode();
      return Node.isObjectBindingPattern(name) &&
        name.getElements().every((one) => !one.getDotDotDotToken())
        ? name.getElements().map((one) => one.getNameNode())
        : [name];
    });
  } else if (
    Node.isFunctionDeclaration(statement) ||
    Node.isEnumDeclaration(statement) ||
    Node.isTypeAliasDeclaration(statement) ||
    Node.isInterfaceDeclaration(statement)
  ) {
    names = [statement.getNameNode()];
  }
  return names.filter((name) => Node.isIdentifier(name));
}

/** The largest node that declares this name alone. */
function removable(name: Identifier): Node {
  const [, statement = name] = name.getAncestors().toReversed();
  const others = privateNames(statement).filter((other) => other !== name);
  const shares = (node: Node): boolean =>
    others.some((other) => node.containsRange(other.getPos(), other.getEnd()));
  const isWhole = !Node.isVariableStatement(statement) || statement.getDeclarations().length === 1;
  if (others.length === 0 && isWhole) return statement;
  const lists = new Set([SyntaxKind.VariableDeclarationList, SyntaxKind.VariableStatement]);
  const inside = name.getAncestors().slice(0, -2);
  return inside.findLast((node) => !shares(node) && !lists.has(node.getKind())) ?? name;
}

function without(text: string, node: Node, comments: Comments): string {
  const cut = (start: number, end: number): string => spliced(text, [{ start, end, text: "" }]);
  if (Node.isSourceFile(node.getParent())) {
    const [start, end] = statementLines(text, node);
    const around = [...node.getLeadingCommentRanges(), ...node.getTrailingCommentRanges()];
    const kept = around.filter((one) => comments === "keep" && one.getPos() >= start);
    const newline = text.includes("\r\n") ? "\r\n" : "\n";
    const lines = kept.map((one) => one.getText() + newline).join("");
    // A blank line keeps them from reading as the next statement's.
    const gap = lines === "" || /^\r?\n/.test(text.slice(end)) ? "" : newline;
    return spliced(text, [{ start, end, text: lines + gap }]);
  }
  const siblings = node.getParent()?.forEachChildAsArray() ?? [];
  const index = siblings.indexOf(node);
  const comma = /^\s*,\s*/.exec(text.slice(node.getEnd()))?.[0] ?? "";
  if (index > 0 && index === siblings.length - 1)
    return cut(siblings[index - 1]?.getEnd() ?? node.getStart(), node.getEnd());
  return cut(node.getStart(), node.getEnd() + comma.length);
}

/** With the comments that touch it, except those that head the file. */
function statementLines(text: string, statement: Node): [start: number, end: number] {
  let start = statement.getStart();
  for (const comment of statement.getPos() === 0
    ? []
    : statement.getLeadingCommentRanges().toReversed()) {
    if (/\n\s*\n/.test(text.slice(comment.getEnd(), start))) break;
    start = comment.getPos();
  }
  const last = statement.getTrailingCommentRanges().at(-1)?.getEnd() ?? statement.getEnd();
  const standsApart = /(^|\n\r?\n)$/.test(text.slice(Math.max(0, start - 3), start));
  const after = standsApart ? /^\s*/ : /^[ \t]*(\r?\n)?/;
  return [start, last + (after.exec(text.slice(last))?.[0].length ?? 0)];
}
