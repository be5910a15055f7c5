// `replay --cases`. Nothing is cut until all is read, since a secret may be said before its call.
import { basename } from "node:path";
import { canonicalJson } from "../../../../runtime/core/json.js";
import { grouped } from "../../../../runtime/core/text.js";
import type { Exchange } from "../../../../runtime/operations/replay/index.js";
import { inputError } from "../../../support/problem.js";
import type { Entry } from "../entries.js";
import { Output } from "../output.js";
import { SHORTEST_SOUGHT } from "../redact.js";
import { check, secretsIn, type Checked, type Means } from "./calls.js";
import { MOST_CASES, MOST_MEBIBYTES, questionOf } from "./chat.js";
import { Conversations, type Conversation } from "./conversations.js";
import { SecretIndex, Secrets } from "./secrets.js";
import { newCounts, TurnCutter, type Counts, type Cut } from "./turns.js";

/** With none `written`, there is no file. `no_call` of them expect no call. */
export type CasesReport = { out: string; written: number; no_call: number } & Counts;

/** The first turn that answered some messages, and how many did so. */
type Answered = { bytes: Buffer; answer: string; turns: number; isConflicting: boolean };

const MOST_BYTES = MOST_MEBIBYTES * 1024 * 1024;

export class CaseCutter {
  readonly #files = new Map<string, Conversations>();
  readonly #checked = new Map<Exchange<unknown>, Checked>();
  readonly #byQuestion = new Map<string, Answered>();
  #bytesRead = 0;
  #bytesCut = 0;

  private constructor(
    private readonly out: string,
    private readonly output: Output,
    private readonly means: Means,
  ) {}

  static async open(out: string, inputs: string[], means: Means): Promise<CaseCutter> {
    return new CaseCutter(out, await Output.open(out, inputs, "--cases"), means);
  }

  add(file: string, entry: Entry): void {
    this.#bytesRead += entry.bytes.length;
    if (this.#bytesRead > MOST_BYTES)
      throw tooLarge(file, `Cases are cut from up to ${MOST_MEBIBYTES} MiB of recordings.`);
    const conversations =
      this.#files.get(file) ?? new Conversations(file, this.means.reader.isTool);
    this.#files.set(file, conversations);
    conversations.add(entry);
  }

  async write(): Promise<CasesReport> {
    const counts = this.#cut();
    const cases: Answered[] = [];
    for (const answered of this.#byQuestion.values()) {
      if (answered.isConflicting) counts.skipped.conflicting += answered.turns;
      else counts.skipped.repeated += answered.turns - 1;
      if (!answered.isConflicting) cases.push(answered);
    }
    for (const { bytes } of cases) await this.output.write([bytes]);
    if (cases.length > 0) await this.output.keep();
    const noCall = cases.filter(({ answer }) => answer === "null").length;
    return { out: this.out, written: cases.length, no_call: noCall, ...counts };
  }

  /** Does nothing after `write`. */
  discard(): Promise<void> {
    return this.output.discard();
  }

  #cut(): Counts {
    const conversations = [...this.#files.values()].flatMap(({ all }) => all);
    const found = conversations.map(({ steps }) =>
      steps.flatMap((step) =>
        step.kind === "call" ? secretsIn(this.#check(step.exchange), this.means) : [],
      ),
    );
    const index = new SecretIndex();
    for (const secret of found.flat()) index.add(secret);
    const counts = newCounts();
    for (const [position, conversation] of conversations.entries()) {
      const short = new Set(found[position]?.filter(({ length }) => length < SHORTEST_SOUGHT));
      const keep = (cut: Cut): void => this.#keep(cut, conversation, position + 1);
      const cutter = new TurnCutter(this.means, new Secrets(index, short), counts, keep);
      cutter.cut(conversation.steps, this.#check);
    }
    return counts;
  }

  readonly #check = (exchange: Exchange<unknown>): Checked => {
    const checked = this.#checked.get(exchange) ?? check(exchange, this.means);
    this.#checked.set(exchange, checked);
    return checked;
  };

  #keep({ turn, messages, expect }: Cut, { file, line }: Conversation, number: number): void {
    const [question, answer] = [questionOf(messages), canonicalJson(expect)];
    const earlier = this.#byQuestion.get(question);
    if (earlier !== undefined) {
      earlier.turns += 1;
      earlier.isConflicting ||= earlier.answer !== answer;
      return;
    }
    const id = `${basename(file)}:${line}, conversation ${number}, turn ${turn}`;
    const bytes = Buffer.from(`${JSON.stringify({ id, expect, messages })}\n`);
    this.#byQuestion.set(question, { bytes, answer, turns: 1, isConflicting: false });
    this.#bytesCut += bytes.length;
    if (this.#bytesCut > MOST_BYTES || this.#byQuestion.size > MOST_CASES) {
      const most = `${grouped(MOST_CASES)} cases or ${MOST_MEBIBYTES} MiB`;
      throw tooLarge(file, `The cases would pass ${most}, which is the most that eval reads.`);
    }
  }
}

function tooLarge(file: string, message: string): Error {
  const remedy = "Give fewer conversations. Nothing was written.";
  return inputError({ code: "file-too-large", file, message, remedy });
}
