// Splits a tool's description into passages, each about one field or about none. It reads the
// entries of Google, Sphinx and NumPy docstrings, Markdown lists, and plain sentences.
import type { Side } from "./diff/finding.js";

/** `side` is set under a heading such as "Args:", and `field` where the text is about one field. */
export type Passage = { side: Side | undefined; field: string | undefined; text: string };

/** Whether the tool has a field of this name: on one side, or else on either. */
export type NameTest = (name: string, side: Side | undefined) => boolean;

const HEADING =
  /^[#* ]{0,8}(?:((?:keyword |other )?(?:args|arguments|parameters|params)|inputs?)|(returns?|yields?|outputs?)|raises|examples?|notes?)\*{0,2}(?:$|(:)\*{0,2}(.*))/i;
/** `:param int ttl: text` and `:returns: text`. */
const SPHINX = /^:(?:(?:param|parameter|arg|argument|key|keyword) ([^:]+)|returns?):(.*)/;
/** `ttl (int): text`, `ttl : int` and `- **ttl** - text`. */
const ENTRY =
  /^(?:[-*•] )?[`*]{0,2}([\p{L}_][\p{L}\d_.-]*)[`*]{0,2}( ?\(.{0,80}?\))?(?: ?:| [-–—] |$)(.*)/u;
const WORD = /[\p{L}_][\p{L}\d_]*/gu;

/** An entry may be for any field, but a sentence is only about the numbers that it names. */
export function passagesOf(description: string, isField: NameTest, isNumber: NameTest): Passage[] {
  return blocksOf(description, isField).flatMap((block) =>
    block.field === undefined
      ? block.text.split(/(?<=[.;!?]) /).flatMap((text) => clausesOf({ ...block, text }, isNumber))
      : [block],
  );
}

/** Entries and paragraphs, each with its wrapped lines joined. */
function blocksOf(description: string, isField: NameTest): Passage[] {
  const blocks: Passage[] = [];
  /** A section whose heading has a colon ends with the next paragraph that is not indented under it. */
  let section: { side: Side | undefined; endsAtIndent: number } | undefined;
  let open: { block: Passage; indent: number } | undefined;
  let followsBlank = false;
  for (const raw of description.split(/\r?\n/)) {
    const indent = raw.search(/\S/);
    let line = raw.trim();
    if (/^[-=]*$/.test(line)) {
      followsBlank = line === "";
      continue;
    }
    if (followsBlank && section && indent <= section.endsAtIndent) section = undefined;
    const isIndented = open !== undefined && indent > open.indent;
    const isInEntry = isIndented && open?.block.field !== undefined;
    const startsParagraph = followsBlank || /^[-*•] /.test(line);
    followsBlank = false;

    const [sphinx, parameter, sphinxText = ""] = SPHINX.exec(line) ?? [];
    const [heading, inputs, outputs, colon, afterHeading = ""] = HEADING.exec(line) ?? [];
    const namesArgument = section?.side === "input" && isField(line.split(":")[0] ?? "", "input");
    if (sphinx !== undefined) {
      section = { side: parameter === undefined ? "output" : "input", endsAtIndent: indent };
      line = parameter === undefined ? sphinxText : `${parameter.split(" ").at(-1)}:${sphinxText}`;
      open = undefined;
    } else if (heading !== undefined && !isInEntry && !namesArgument) {
      const side = inputs ? "input" : outputs ? "output" : undefined;
      section = { side, endsAtIndent: colon ? indent : -1 };
      line = afterHeading;
      open = undefined;
    }
    line = line.trim();
    if (line === "") continue;

    const [, path = "", type = "", text = ""] = ENTRY.exec(line) ?? [];
    const [side, name] = [section?.side, path.split(".").at(-1) ?? ""];
    const field = isField(name, side) ? name : undefined;
    const continues = open?.block.field === undefined ? !startsParagraph : isIndented;
    if (open && continues && field === undefined) {
      open.block.text += ` ${line}`;
      continue;
    }
    open = { block: { side, field, text: field === undefined ? line : type + text }, indent };
    blocks.push(open.block);
  }
  return blocks;
}

/** "ttl is in seconds and delay in ms" has a clause for each. "ttl and delay are in ms" has one for both. */
function clausesOf(sentence: Passage, isNumber: NameTest): Passage[] {
  const { side, text } = sentence;
  const groups: { start: number; end: number; fields: Set<string> }[] = [];
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const field = [word, word.toLowerCase()].find((name) => isNumber(name, side));
    if (field === undefined) continue;
    const [last, end] = [groups.at(-1), index + word.length];
    if (last && /^(?:[ ,/`'"*]|and|or)*$/.test(text.slice(last.end, index))) {
      last.fields.add(field);
      last.end = end;
    } else groups.push({ start: last ? index : 0, end, fields: new Set([field]) });
  }
  if (groups.length === 0) return [sentence];
  return groups.flatMap(({ start, fields }, index) =>
    [...fields].map((field) => {
      return { side, field, text: text.slice(start, groups[index + 1]?.start) };
    }),
  );
}
