// Merging two branches' edits of TypeScript. git merges lines; where it sees a conflict, as when both
// add a field at the end of one object, the parts are merged one by one. The result is a guess until
// it has been run and compared.
import { Node, SyntaxKind, type ImportDeclaration, type Statement } from "ts-morph";
import {
  indentOf,
  itemsOf,
  listWith,
  replacing,
  textWith,
  type Item,
} from "../../support/edit/splice.js";
import { fieldKey, ToolSource, unwrapped } from "../../support/edit/tool-source.js";
import { withoutUnused } from "../../support/edit/unused.js";
import { mergeOrder } from "./merge-json.js";
import { mergeText } from "./merge-text.js";

export type Three<T> = { base: T; ours: T; theirs: T };
type Maybe = Node | undefined;

/** Thrown where both sides changed one thing in different ways. */
class Conflict extends Error {}

/** The result of `work`, or `undefined` if it meets a conflict. */
export function unlessConflict<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof Conflict) return undefined;
    throw error;
  }
}

/** Equal for code that differs only in layout and comments. */
export function codeKey(node: Maybe): string | undefined {
  if (node === undefined) return undefined;
  if (Node.isStringLiteral(node)) return JSON.stringify(node.getLiteralValue());
  const parts = node.forEachChildAsArray();
  if (parts.length > 0) return `${node.getKind()}:${signOf(node)}(${parts.map(codeKey).join()})`;
  return node.getText();
}

function signOf(node: Node): number | string {
  return Node.isPrefixUnaryExpression(node) ? node.getOperatorToken() : "";
}

export class CodeMerger {
  /** With `pins`, a number that both sides raised is a version, and the later one holds both edits. */
  constructor(
    private readonly sources: Three<ToolSource>,
    private readonly pins = false,
  ) {}

  /** The whole file. */
  file(): string {
    const { base, ours, theirs } = this.sources;
    const [old, mine, other] = [statementsOf(base), statementsOf(ours), statementsOf(theirs)];
    const keys = mergeOrder([...old.keys()], [...mine.keys()], [...other.keys()]);
    const present = keys.filter((key) => mine.has(key) || other.has(key));
    const texts = present.map((key, index) => {
      const [b, o, t] = [old.get(key), mine.get(key), other.get(key)];
      // What one side removed may be in use on the other. If it is not, it is removed below.
      const lead = mergeText(leadOf(b ?? o ?? t), leadOf(o ?? t), leadOf(t ?? o)) ?? leadOf(o);
      const only = o ?? t;
      const code = o && t ? this.statement(b, o, t) : only?.getText();
      return `${index > 0 && !lead.includes("\n") ? "\n" : ""}${lead}${code}`;
    });
    const end = ours.text.slice(ours.source.getStatements().at(-1)?.getEnd());
    return withoutUnused(ours, texts.join("") + end, "keep");
  }

  private statement(base: Maybe, ours: Statement, theirs: Statement): string {
    if (Node.isImportDeclaration(ours) && Node.isImportDeclaration(theirs))
      return withImportsOf(ours, theirs);
    return this.node(base, ours, theirs);
  }

  /** With no `base`, what either side has is kept. */
  node(base: Maybe, ours: Node, theirs: Node): string {
    const [b, o, t] = [codeKey(base), codeKey(ours), codeKey(theirs)];
    if (o === t || b === t || b === o) {
      const merged = base && mergeText(base.getText(), ours.getText(), theirs.getText());
      return merged ?? (b === o ? theirs : ours).getText();
    }
    if (this.pins && Node.isNumericLiteral(ours) && Node.isNumericLiteral(theirs))
      return String(Math.max(ours.getLiteralValue(), theirs.getLiteralValue()));
    const merged =
      unlessConflict(() => this.parts(base, ours, theirs)) ??
      (base && unlessConflict(() => this.wrapped(base, ours, theirs))) ??
      unlessConflict(() => this.resolved(base, ours, theirs)) ??
      (base && mergeText(base.getText(), ours.getText(), theirs.getText()));
    if (merged === undefined) throw new Conflict();
    return merged;
  }

  private wrapped(base: Node, ours: Node, theirs: Node): string | undefined {
    const mine = wrappedIn(ours, base);
    if (mine) return textWith(ours, replacing(mine, this.node(base, mine, theirs)));
    const other = wrappedIn(theirs, base);
    return other && textWith(theirs, replacing(other, this.node(base, ours, other)));
  }

  /** The same, with the names of constants replaced by their values. */
  private resolved(base: Maybe, ours: Node, theirs: Node): string | undefined {
    const b = this.sources.base.resolve(base);
    const [o = ours, t = theirs] = [
      this.sources.ours.resolve(ours),
      this.sources.theirs.resolve(theirs),
    ];
    return b === base && o === ours && t === theirs ? undefined : this.node(b, o, t);
  }

  private parts(base: Maybe, ours: Node, theirs: Node): string | undefined {
    if (ours.getKind() !== theirs.getKind()) return undefined;
    const value = this.sources.base.resolve(base);
    const old = [base, value].find((one) => one?.getKind() === ours.getKind());
    if (Node.isObjectLiteralExpression(ours) || Node.isArrayLiteralExpression(ours))
      return listWith(ours, this.items(old, ours, theirs));

    const [mine, other] = [ours.forEachChildAsArray(), theirs.forEachChildAsArray()];
    const before = old?.forEachChildAsArray() ?? [];
    const last = mine.at(-1);
    if (last === undefined || signOf(ours) !== signOf(theirs)) return undefined;
    const isCall = Node.isCallExpression(ours);
    if (mine.length !== other.length && !isCall) return undefined;
    // One side may have given a call its options, or taken them away.
    const extra = other.slice(mine.length).filter((part, index) => {
      const was = before[mine.length + index];
      if (was !== undefined && codeKey(was) !== codeKey(part)) throw new Conflict();
      return was === undefined;
    });
    const splices = mine.map((part, index) => {
      const [was, counterpart] = [before[index], other[index]];
      if (counterpart === undefined && was !== undefined) throw new Conflict();
      return replacing(part, counterpart ? this.node(was, part, counterpart) : part.getText());
    });
    const added = extra.map((part) => `${mine.length > 1 ? ", " : ""}${part.getText()}`).join("");
    const end = mine.length > 1 ? last.getEnd() : ours.getEnd() - 1;
    return textWith(ours, ...splices, ...(added ? [{ start: end, end, text: added }] : []));
  }

  private items(base: Maybe, ours: Node, theirs: Node): Item[] {
    const lists = [base, ours, theirs].map(listItems);
    const holder = ours.getParent();
    const key = holder && fieldKey(holder);
    // Items that stay in their places are the same items, edited. Lines of `changes` never are.
    const isInPlace =
      key !== "changes" && base !== undefined && new Set(lists.map((one) => one.length)).size === 1;
    const keyed = (items: Node[] = []): Map<string, Node> =>
      new Map(
        items.map((item, index) => {
          const byPlace = Node.isArrayLiteralExpression(ours) && isInPlace;
          return [byPlace ? `#${index}` : (fieldKey(item) ?? `=${codeKey(item)}`), item];
        }),
      );
    const [old, mine, other] = [keyed(lists[0]), keyed(lists[1]), keyed(lists[2])];
    return mergeOrder([...old.keys()], [...mine.keys()], [...other.keys()]).flatMap((name) => {
      const [b, o, t] = [old.get(name), mine.get(name), other.get(name)];
      if (o !== undefined && t !== undefined) {
        const text = this.node(b, o, t);
        const isRecommented = commentsOf(t) !== commentsOf(o) && commentsOf(o) === commentsOf(b);
        return isRecommented ? { text: commentsOf(t) + text } : { from: o, text };
      }
      if (b !== undefined && codeKey(b) !== codeKey(o ?? t ?? b)) throw new Conflict();
      if (b !== undefined) return [];
      return o ? { from: o, text: o.getText() } : { text: commentsOf(t) + t?.getText() };
    });
  }
}

/** What stands for `base` in a call that wraps it, as `Type.Optional(x)` and `x.max(5)` do. */
function wrappedIn(outer: Node, base: Node): Node | undefined {
  const callee = (node: Node): string | undefined =>
    Node.isCallExpression(node) ? codeKey(node.getExpression()) : undefined;
  if (callee(outer) === undefined || callee(outer) === callee(base)) return undefined;
  const isBase = (node: Node): boolean =>
    codeKey(node) === codeKey(base) ||
    (callee(base) !== undefined && callee(node) === callee(base));
  const [only, second] = outer.getDescendants().filter(isBase);
  return second ? undefined : only;
}

function listItems(node: Maybe): Node[] {
  const list = node && unwrapped(node);
  const isList = Node.isObjectLiteralExpression(list) || Node.isArrayLiteralExpression(list);
  return isList ? itemsOf(list) : [];
}

/** The comments above an item and on the rest of its line, ready to stand above it. */
function commentsOf(item: Maybe): string {
  if (item === undefined) return "";
  const comma = item.getNextSiblingIfKind(SyntaxKind.CommaToken);
  return [...item.getLeadingCommentRanges(), ...(comma ?? item).getTrailingCommentRanges()]
    .map((comment) => `${comment.getText()}\n${indentOf(item)}`)
    .join("");
}

function leadOf(statement: Maybe): string {
  return statement?.getFullText().slice(0, statement.getLeadingTriviaWidth()) ?? "";
}

function withImportsOf(ours: ImportDeclaration, theirs: ImportDeclaration): string {
  const names = ours.getNamedImports();
  const lacking = theirs
    .getNamedImports()
    .filter((one) => !names.some((name) => name.getText() === one.getText()));
  const end = names.at(-1)?.getEnd() ?? ours.getEnd();
  const text = lacking.map((one) => `, ${one.getText()}`).join("");
  return textWith(ours, { start: end, end, text });
}

/** By what they declare, so that each can be found on the other side. */
function statementsOf({ source }: ToolSource): Map<string, Statement> {
  const statements = new Map<string, Statement>();
  for (const statement of source.getStatements()) {
    let key = declaredBy(statement);
    while (statements.has(key)) key += "+";
    statements.set(key, statement);
  }
  return statements;
}

function declaredBy(statement: Statement): string {
  if (Node.isImportDeclaration(statement)) {
    const whole = statement.getNamespaceImport() ?? statement.getDefaultImport();
    return `import ${statement.isTypeOnly()} ${whole?.getText()} ${statement.getModuleSpecifierValue()}`;
  }
  if (Node.isVariableStatement(statement))
    return `const ${statement
      .getDeclarations()
      .map((one) => one.getName())
      .join()}`;
  if (Node.isExportAssignment(statement)) return "export default";
  const name = Node.hasName(statement) ? statement.getName() : codeKey(statement);
  return `${statement.getKind()} ${name}`;
}

/** A whole file, or `undefined` if the two sides conflict. */
export function mergeCode(file: string, texts: Three<string>, pins = false): string | undefined {
  if (texts.ours === texts.theirs || texts.base === texts.theirs) return texts.ours;
  if (texts.base === texts.ours) return texts.theirs;
  return unlessConflict(() => new CodeMerger(sourcesOf(file, texts), pins).file());
}

export function sourcesOf(file: string, { base, ours, theirs }: Three<string>): Three<ToolSource> {
  const open = (text: string): ToolSource => new ToolSource(file, text);
  return { base: open(base), ours: open(ours), theirs: open(theirs) };
}
