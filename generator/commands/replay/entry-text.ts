// Finds places in an entry's text, and edits them there, so that all else keeps its very bytes.
import { parseTree, type Node } from "jsonc-parser";
import type { Edit, Place } from "../../../runtime/operations/replay/index.js";
import type { Entry } from "./entries.js";

type Splice = { start: number; end: number; text: string };

export class EntryText {
  readonly edits: Edit[] = [];
  #tree: Node | undefined;
  /** Calls are met in the order written, so lines are counted on from the last. */
  #counted = { offset: 0, lines: 0 };

  constructor(readonly entry: Entry) {}

  lineOf(place: Place): number {
    const { text, line } = this.entry;
    if (!text.trimEnd().includes("\n")) return line;
    const offset = this.#nodeAt(place)?.offset ?? 0;
    const from = offset < this.#counted.offset ? { offset: 0, lines: 0 } : this.#counted;
    const lines = from.lines + text.slice(from.offset, offset).split("\n").length - 1;
    this.#counted = { offset, lines };
    return line + lines;
  }

  /** The entry with its `edits` made. */
  edited(): Uint8Array {
    const { bytes, text } = this.entry;
    if (this.edits.length === 0) return bytes;
    const splices = this.edits.map((edit) => this.#splice(edit)).sort((a, b) => a.start - b.start);
    const parts = splices.map(
      (splice, index) => text.slice(splices[index - 1]?.end, splice.start) + splice.text,
    );
    const bom = bytes.subarray(0, bytes.length - Buffer.byteLength(text));
    return Buffer.concat([bom, Buffer.from(parts.join("") + text.slice(splices.at(-1)?.end))]);
  }

  #splice({ at, value }: Edit): Splice {
    const node = this.#nodeAt(at);
    if (node !== undefined) {
      const end = node.offset + node.length;
      return { start: node.offset, end, text: this.#layOut(value, node) };
    }
    // A key is only ever added beside a call's name.
    const last = this.#nodeAt(at.slice(0, -1))?.children?.at(-1);
    if (last === undefined) throw new RangeError("The entry is nested too deeply to be edited.");
    const start = last.offset + last.length;
    return { start, end: start, text: `,${JSON.stringify(at.at(-1))}:${JSON.stringify(value)}` };
  }

  /** On several lines if what it replaces was, with the same indentation and line ends. */
  #layOut(value: unknown, { offset, length }: Node): string {
    const old = this.entry.text.slice(offset, offset + length);
    const [, newline, inner = ""] = /^.(\r?\n)([ \t]*)/.exec(old) ?? [];
    if (newline === undefined) return JSON.stringify(value);
    const outer = /^[ \t]*/.exec(old.slice(old.lastIndexOf("\n") + 1))?.[0] ?? "";
    return JSON.stringify(value, null, inner.slice(outer.length)).replaceAll("\n", newline + outer);
  }

  /** A key may be repeated with the same value; the last one is the one that readers take. */
  #nodeAt(place: Place): Node | undefined {
    let node = (this.#tree ??= treeOf(this.entry.text));
    for (const key of place) {
      node =
        typeof key === "number"
          ? node?.children?.[key]
          : node?.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
    }
    return node;
  }
}

function treeOf(text: string): Node | undefined {
  try {
    return parseTree(text);
  } catch {
    // Thousands of levels overflow this parser's stack, though not that of JSON.parse.
    return { type: "null", offset: 0, length: 0 };
  }
}
