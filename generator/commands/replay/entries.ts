// Splits a file into its JSON values: one a line, streamed, or else a document that is read whole.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { parseTree, type Node } from "jsonc-parser";
import { parseEnvelope } from "../../../runtime/core/json-text/read.js";
import { isJsonText } from "../../../runtime/core/json.js";
import type { Edit, Place } from "../../../runtime/operations/replay/index.js";
import { jsonProblem } from "../../support/json-file.js";
import { inputError, ProblemsError, type Problem } from "../../support/problem.js";

/** A part of a file. Written out one after another, the parts' `bytes` are the file again. */
export type Entry = {
  bytes: Uint8Array;
  line: number;
  /** Without a BOM. */
  text: string;
  /** Absent for a blank or broken part. */
  value?: unknown;
  /** Why it is broken, and at which line. */
  fault?: { line: number; message: string };
};

/** Of one line, or of a document. */
const MOST_BYTES = 64 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Between two values that were pretty-printed one after the other, as jq writes them. */
const BETWEEN_DOCUMENTS = /(?<=^[\]}]\r?\n)(?=\s*^[[{])/m;

const decoder = new TextDecoder("utf-8", { fatal: true });

export function findFileProblems(file: string): Problem[] {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats !== undefined && !stats.isDirectory()) return [];
  const message = stats === undefined ? "There is no such file." : "This is a folder.";
  return [{ code: "file-unreadable", file, message, remedy: "Check the path.", unreadable: true }];
}

/** In batches, since a promise for each line would cost more than to check it. */
export async function* readEntries(file: string): AsyncGenerator<Entry[]> {
  let line = 0;
  let isStarted = false;
  for await (const lines of readLines(file)) {
    const entries = lines.map((bytes) => readEntry(bytes, (line += 1)));
    const first: Entry | undefined = isStarted
      ? undefined
      : entries.find(({ value, fault }) => fault ?? value);
    const documents = first?.fault && readDocuments(file, first.text);
    if (documents) return yield documents;
    isStarted ||= first !== undefined;
    yield entries;
  }
}

async function* readLines(file: string): AsyncGenerator<Buffer[]> {
  let pieces: Buffer[] = [];
  let size = 0;
  const chunks: AsyncIterable<Buffer> = createReadStream(file);
  for await (const chunk of chunks) {
    const lines: Buffer[] = [];
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      const last = chunk.subarray(start, end + 1);
      lines.push(size === 0 ? last : Buffer.concat([...pieces, last]));
      [pieces, size, start] = [[], 0, end + 1];
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
    size += chunk.length - start;
    if (size > MOST_BYTES) throw tooLarge(file, "A line of this file");
    yield lines;
  }
  if (size > 0) yield [Buffer.concat(pieces)];
}

function readEntry(bytes: Uint8Array, line: number): Entry {
  let text = "";
  try {
    text = decoder.decode(bytes);
    return { bytes, line, text, value: text.trim() === "" ? undefined : parseEnvelope(text) };
  } catch (thrown) {
    if (text === "") return { bytes, line, text, fault: { line, message: "It is not UTF-8." } };
    const { line: within = 1, message } = jsonProblem(thrown, text.trimEnd(), "");
    const fault = { line: line + within - 1, message: message.replace(/^The file/, "It") };
    return { bytes, line, text, fault };
  }
}

/** Nothing if the file is JSON Lines after all, whose first line is broken. */
function readDocuments(file: string, firstLine: string): Entry[] | undefined {
  if (!/^\s*[[{]/.test(firstLine)) return undefined;
  const opensDocument = /^\s*[[{]\s*\{?\s*$/.test(firstLine);
  const stats = statSync(file);
  if (!stats.isFile() || stats.size > MOST_BYTES) {
    if (!opensDocument) return undefined;
    if (stats.isFile()) throw tooLarge(file, "This JSON document");
    const message = "Only JSON Lines can be read from a pipe.";
    const remedy = "Save the document to a file first.";
    throw inputError({ code: "file-unreadable", file, message, remedy });
  }
  const whole = readEntry(readFileSync(file), 1);
  if (whole.fault === undefined || isJsonText(whole.text)) return [whole];
  if (!opensDocument) return undefined;
  if (whole.text === "") return [whole];
  let line = 1;
  return whole.text.split(BETWEEN_DOCUMENTS).map((text) => {
    const entry = readEntry(Buffer.from(text), line);
    line += text.split("\n").length - 1;
    return entry;
  });
}

function tooLarge(file: string, what: string): ProblemsError {
  const message = `${what} is larger than ${MOST_BYTES / 1024 / 1024} MiB.`;
  const remedy = "Write one call or one conversation on each line, as JSON Lines.";
  return inputError({ code: "file-too-large", file, message, remedy });
}

type Splice = { start: number; end: number; text: string };

/** Finds places in an entry's text, and edits them there, so that all else keeps its very bytes. */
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
