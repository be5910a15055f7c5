import { copyWithin, NotJson } from "../../../../runtime/core/json-copy.js";
import { canonicalJson, isJsonObject, type Json } from "../../../../runtime/core/json.js";
import { grouped, quote } from "../../../../runtime/core/text.js";
import { inputError, stopOn, type Problem } from "../../../support/problem.js";
import { EntryText, findFileProblems, readEntries, type Entry } from "../../replay/entries.js";
import {
  MOST_CASES,
  MOST_MEBIBYTES,
  questionOf,
  type ChatMessage,
} from "../../replay/cases/chat.js";
import type { Case } from "./case.js";
import { readExpect } from "./expect.js";
import { unknownKey, type Fault } from "./keys.js";
import { readMessages } from "./messages.js";

const KEYS = ["id", "prompt", "messages", "expect", "note"];
const EXAMPLE = 'Write one case on each line: { "prompt": "...", "expect": { "name": "..." } }.';
/** A file with more is something other than cases. */
const MOST_PROBLEMS = 1000;

/** Throws a `ProblemsError` with every problem in the file. A repeated case is returned once. */
export async function readCases(file: string): Promise<Case[]> {
  stopOn(findFileProblems(file));
  const list = new CaseList(file);
  for await (const entries of readEntries(file)) for (const entry of entries) list.add(entry);
  stopOn(list.problems);
  if (list.cases.length > 0) return list.cases;
  throw inputError({ code: "invalid-case", file, message: "It has no cases.", remedy: EXAMPLE });
}

class CaseList {
  readonly problems: Problem[] = [];
  readonly #byQuestion = new Map<string, Case>();
  readonly #lineOfId = new Map<string, number>();
  #bytes = 0;
  #count = 0;

  constructor(private readonly file: string) {}

  get cases(): Case[] {
    return [...this.#byQuestion.values()];
  }

  add(entry: Entry): void {
    const { value, fault, bytes, line } = entry;
    this.#bytes += bytes.length;
    this.#count += Array.isArray(value) ? value.length : Number(value !== undefined);
    if (this.#count > MOST_CASES || this.#bytes > MOST_MEBIBYTES * 1024 * 1024) {
      const message = `A file may hold up to ${grouped(MOST_CASES)} cases and ${MOST_MEBIBYTES} MiB.`;
      const remedy = "Split it, or take a sample of its lines.";
      throw inputError({ code: "file-too-large", file: this.file, message, remedy });
    }
    if (fault) this.#fail(fault.line, [{ message: fault.message, remedy: EXAMPLE }]);
    const text = new EntryText(entry);
    if (Array.isArray(value)) value.forEach((item, at) => this.#addCase(item, text.lineOf([at])));
    else if (value !== undefined) this.#addCase(value, line);
  }

  #addCase(value: unknown, line: number): void {
    const faults: Fault[] = [];
    const read = readCase(value, line, faults);
    if (read === undefined || faults.length > 0) return this.#fail(line, faults);
    const question = questionOf(read.messages);
    const earlier = this.#byQuestion.get(question);
    const namesake = this.#lineOfId.get(read.id);
    if (earlier !== undefined && answerOf(earlier) === answerOf(read)) {
      earlier.repeatedAt.push(line);
    } else if (earlier !== undefined) {
      const message = `Line ${earlier.line} asks the same, and expects something else.`;
      this.#fail(line, [{ message, remedy: "Keep one of the two." }]);
    } else if (namesake !== undefined && read.id !== `line ${line}`) {
      const message = `Line ${namesake} has the id ${quote(read.id)} too.`;
      this.#fail(line, [{ message, remedy: "Give each case an id of its own, or none." }]);
    } else {
      this.#byQuestion.set(question, read);
      this.#lineOfId.set(read.id, line);
    }
  }

  #fail(line: number, faults: Fault[]): void {
    for (const fault of faults) {
      this.problems.push({
        code: "invalid-case",
        file: this.file,
        line,
        ...fault,
        unreadable: true,
      });
      if (this.problems.length >= MOST_PROBLEMS) stopOn(this.problems);
    }
  }
}

function answerOf({ expect }: Case): string {
  return canonicalJson(expect && [expect.name, expect.schema_version, expect.arguments]);
}

function readCase(value: unknown, line: number, faults: Fault[]): Case | undefined {
  let item: Json;
  try {
    // The line's reader marks a number that it could not keep, and this finds the mark.
    item = copyWithin(value, { maxBytes: Infinity, maxDepth: 256 });
  } catch (thrown) {
    if (!(thrown instanceof NotJson)) throw thrown;
    const remedy = thrown.reason === "depth" ? "Nest less." : "Write the number as a string.";
    faults.push({ message: thrown.message, remedy });
    return undefined;
  }
  if (!isJsonObject(item)) {
    faults.push({ message: "This is not a case.", remedy: EXAMPLE });
    return undefined;
  }
  const { id = `line ${line}`, prompt, messages, expect } = item;
  for (const key of Object.keys(item))
    if (!KEYS.includes(key)) faults.push(unknownKey("A case", key, KEYS));
  if (typeof id !== "string" && typeof id !== "number")
    faults.push({ message: '"id" is neither text nor a number.', remedy: "Change or remove it." });
  return {
    id: typeof id === "string" ? id : JSON.stringify(id),
    line,
    messages: readQuestion(prompt, messages, faults),
    expect: readExpect(expect, faults),
    repeatedAt: [],
  };
}

function readQuestion(
  prompt: Json | undefined,
  messages: Json | undefined,
  faults: Fault[],
): ChatMessage[] {
  if (prompt === undefined && messages !== undefined) return readMessages(messages, faults);
  if (messages !== undefined)
    faults.push({ message: 'The case has both "prompt" and "messages".', remedy: "Keep one." });
  else if (prompt === undefined)
    faults.push({ message: 'The case has no "prompt" or "messages".', remedy: EXAMPLE });
  else if (typeof prompt !== "string" || prompt.trim() === "")
    faults.push({ message: '"prompt" is blank, or is not text.', remedy: EXAMPLE });
  else return [{ role: "user", content: prompt }];
  return [];
}
