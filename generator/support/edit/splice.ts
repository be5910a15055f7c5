// Changing parts of a user's source text, and leaving the rest as it was written.
import { Node, type ArrayLiteralExpression, type ObjectLiteralExpression } from "ts-morph";

export type Splice = { start: number; end: number; text: string };

export function replacing(node: Node, text: string): Splice {
  return { start: node.getStart(), end: node.getEnd(), text };
}

/** `text`, which begins at `offset`, with splices that do not overlap. Insertions keep their order. */
export function spliced(text: string, splices: Splice[], offset = 0): string {
  let result = "";
  let done = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    result += text.slice(done, splice.start - offset) + splice.text;
    done = splice.end - offset;
  }
  return result + text.slice(done);
}

/** A node's text with some of its descendants replaced. */
export function textWith(node: Node, ...splices: Splice[]): string {
  return spliced(node.getText(), splices, node.getStart());
}

/** The indentation of the line on which a node starts. */
export function indentOf(node: Node): string {
  const text = node.getSourceFile().getFullText();
  const line = text.slice(text.lastIndexOf("\n", node.getStart()) + 1, node.getStart());
  return line.slice(0, line.length - line.trimStart().length);
}

type List = ObjectLiteralExpression | ArrayLiteralExpression;

/** An item of a rewritten list. One that is `from` an existing item brings its comments along. */
export type Item = { from?: Node; text: string };

export function itemsOf(list: List): Node[] {
  return Node.isObjectLiteralExpression(list) ? list.getProperties() : list.getElements();
}

export function unchanged(from: Node): Item {
  return { from, text: from.getText() };
}

/** The indentation for a new item. */
function itemIndent(list: List): string {
  return indentOf(itemsOf(list).at(-1) ?? list);
}

/** What surrounds an item: above it, before its comma, and on the rest of its line. */
type Setting = { lead: string; beforeComma: string; trail: string };
type Layout = {
  opening: string;
  settings: Map<Node, Setting>;
  closing: string;
  endsInComma: boolean;
};

const UP_TO_COMMA = /^((?:\s|\/\/.*\r?\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*),/;
const REST_OF_LINE = /^(?:[ \t]*\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:[ \t]*\/\/.*)?(?=[ \t]*\r?\n)/;

/** Comments that a blank line parts from the item below them. */
const DETACHED = /^(?:\s*(?:\/\/.*(?=\r?\n)|\/\*(?:[^*]|\*(?!\/))*\*\/))+[ \t]*\r?\n[ \t]*\r?\n/;

/** The literal without one item, and without the comments that touch it. */
export function listWithout(list: List, item: Node): string {
  const others = itemsOf(list).filter((one) => one !== item);
  const next = itemsOf(list)[itemsOf(list).indexOf(item) + 1];
  const parts = takeApart(list);
  const detached = DETACHED.exec(parts.settings.get(item)?.lead ?? "")?.[0] ?? "";
  const below = next && parts.settings.get(next);
  if (detached !== "" && below) below.lead = detached + indentOf(item) + below.lead.trimStart();
  else parts.closing = detached.trimEnd() + parts.closing;
  return putTogether(list, others.map(unchanged), parts);
}

/** The literal with these items in place of its own, in the same layout. */
export function listWith(list: List, items: Item[]): string {
  return putTogether(list, items, takeApart(list));
}

function putTogether(list: List, items: Item[], layout: Layout): string {
  const [open, close] = Node.isObjectLiteralExpression(list) ? ["{", "}"] : ["[", "]"];
  if (items.length === 0) return open + close;
  const { opening, settings, closing, endsInComma } = layout;
  const leads = [...settings.values()].map(({ lead }) => lead);
  const isTall = leads.some((lead) => lead.includes("\n"));
  const padding = leads.length > 0 ? /^\s*/.exec(leads[0] ?? "")?.[0] : open === "{" ? " " : "";

  const parts = items.map(({ from, text }, index) => {
    const { lead = "", beforeComma = "", trail = "" } = (from && settings.get(from)) ?? {};
    const comments = lead.trimStart();
    let space = lead.slice(0, lead.length - comments.length);
    if (index === 0) space = padding ?? "";
    else if (from === undefined || from === itemsOf(list)[0])
      space = isTall ? `\n${itemIndent(list)}` : " ";
    const comma = index < items.length - 1 || endsInComma ? "," : "";
    return { before: space + comments, rest: text + beforeComma + comma + trail, trail };
  });
  const end = settings.size === 0 ? closing || padding : closing;
  // Whatever follows a line comment must start a new line.
  let above = opening;
  const body = [...parts, { before: end ?? "", rest: close, trail: "" }].map((part) => {
    const needsBreak = above.includes("//") && !/^[ \t]*\r?\n/.test(part.before);
    above = part.trail;
    return (needsBreak ? `\n${itemIndent(list)}` : "") + part.before + part.rest;
  });
  return open + opening + body.join("");
}

function takeApart(list: List): Layout {
  const text = list.getSourceFile().getFullText();
  const items = itemsOf(list);
  const gapBefore = (start: number, index: number): string =>
    text.slice(start, items[index]?.getStart() ?? list.getEnd() - 1);
  const restOfLine = (gap: string): string => REST_OF_LINE.exec(gap)?.[0] ?? "";

  const first = gapBefore(list.getStart() + 1, 0);
  const opening = restOfLine(first);
  const settings = new Map<Node, Setting>();
  let lead = first.slice(opening.length);
  let endsInComma = false;
  for (const [index, item] of items.entries()) {
    const gap = gapBefore(item.getEnd(), index + 1);
    const [comma = "", beforeComma = ""] = UP_TO_COMMA.exec(gap) ?? [];
    const trail = restOfLine(gap.slice(comma.length));
    settings.set(item, { lead, beforeComma, trail });
    lead = gap.slice(comma.length + trail.length);
    endsInComma = comma !== "";
  }
  return { opening, settings, closing: lead, endsInComma };
}
