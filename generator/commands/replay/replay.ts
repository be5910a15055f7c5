import { isRecord } from "../../../runtime/core/json.js";
import {
  CallReader,
  checkCall,
  describeFault,
  findInRecording,
  followNames,
  isWaiting,
  Pairing,
  rewrite,
  type Exchange,
  type Place,
  type RecordedCall,
  type RecordingOptions,
  type Stray,
  type Verdict,
} from "../../../runtime/operations/replay/index.js";
import { loadProject } from "../../load/project.js";
import { PlanCache } from "../../plan/cache.js";
import { loadCatalog, planProject } from "../../plan/plan.js";
import { saveEdits } from "../../support/files.js";
import { inputError, stopOn } from "../../support/problem.js";
import { generate } from "../gen/generate.js";
import { CaseCutter, type CasesReport } from "./cases/cutter.js";
import { DraftTrials, type DraftReport } from "./drafts.js";
import { EntryText, findFileProblems, readEntries, type Entry } from "./entries.js";
import { Output } from "./output.js";
import { Redactor } from "./redact.js";
import { FixtureCandidates, type Saved } from "./save.js";
import { SecretPlaces } from "./secret-places.js";
import {
  byVersion,
  calledAs,
  Tally,
  type Failure,
  type FailureKind,
  type VersionRow,
} from "./tally.js";

export type ReplayOptions = RecordingOptions & {
  save?: boolean;
  /** Where to write the one file, upgraded. */
  out?: string;
  /** Where to write the conversations, cut into cases. Not together with `out`. */
  cases?: string;
  maxFailures: number;
  onProgress?: (calls: number) => void;
};

export type ReplayReport = {
  calls: number;
  versions: VersionRow[];
  other_tools: { name: string; calls: number }[];
  drafts: DraftReport[];
  failure_counts: Record<FailureKind, number>;
  failures: Failure[];
  /** Files that hold no call at all. */
  empty_files: string[];
  saved?: Saved[];
  upgrade?: { out: string; upgraded: number; failed: number };
  cases?: CasesReport;
};

/** Runs the definitions and adapters as they are now, whatever state generated/ is in. */
export async function replay(
  root: string,
  files: string[],
  options: ReplayOptions,
): Promise<ReplayReport> {
  const { project, problems } = await loadProject(root);
  const cache = new PlanCache();
  const plan = await planProject(project, { reuse: (tool) => cache.reuse(project, tool) });
  problems.push(...plan.problems, ...files.flatMap(findFileProblems));
  stopOn(problems);

  const { out, save, maxFailures, onProgress } = options;
  const catalog = await loadCatalog(project, plan);
  const reader = new CallReader(catalog, options);
  const secretPlaces = new SecretPlaces(project, plan);
  const redactor = await Redactor.for(secretPlaces);
  const output = out === undefined ? undefined : await Output.open(out, files, "--out");
  const cutter =
    options.cases === undefined
      ? undefined
      : await CaseCutter.open(options.cases, files, { catalog, reader, redactor });
  const [tally, drafts] = [new Tally(maxFailures), new DraftTrials(project, secretPlaces)];
  const candidates = save ? new FixtureCandidates() : undefined;
  const upgrade = output && { output, upgraded: 0, failed: 0 };
  const parts: Replay = {
    reader,
    redactor,
    tally,
    drafts,
    candidates,
    upgrade,
    cutter,
    onProgress,
  };
  const emptyFiles: string[] = [];
  let cases: CasesReport | undefined;
  try {
    for (const file of files) {
      const before = tally.calls;
      await new FileReplay(file, parts).run();
      if (tally.calls === before) emptyFiles.push(file);
    }
    if (emptyFiles.length === 0) {
      await output?.keep();
      cases = await cutter?.write();
    }
  } finally {
    await output?.discard();
    await cutter?.discard();
  }

  const saving = candidates?.plan(project, redactor);
  if (saving !== undefined) await saveEdits(root, saving.files, [], () => generate(root));
  const isWritten = out !== undefined && upgrade !== undefined && emptyFiles.length === 0;
  return {
    calls: tally.calls,
    versions: tally.versions,
    other_tools: tally.otherTools.ranked().map(([name, calls]) => ({ name, calls })),
    drafts: drafts.report().sort(byVersion),
    failure_counts: tally.failureCounts,
    failures: tally.failures,
    empty_files: emptyFiles,
    ...(saving && { saved: saving.saved.sort(byVersion) }),
    ...(isWritten && { upgrade: { out, upgraded: upgrade.upgraded, failed: upgrade.failed } }),
    ...(cases && { cases }),
  };
}

/** Where each message has a line of its own, how far below a call its result is looked for. */
const MOST_HELD = { lines: 1000, bytes: 16 * 1024 * 1024 };

/** `failed` counts the calls whose result is an error, which are left as they were. */
type Upgrade = { output: Output; upgraded: number; failed: number };

type Replay = {
  reader: CallReader;
  redactor: Redactor;
  tally: Tally;
  drafts: DraftTrials;
  candidates: FixtureCandidates | undefined;
  upgrade: Upgrade | undefined;
  cutter: CaseCutter | undefined;
  onProgress: ((calls: number) => void) | undefined;
};

type Held = { text: EntryText; exchanges: Exchange<EntryText>[] };

/** Replays the calls of one file, as it is read. */
class FileReplay {
  readonly #pairing = new Pairing<EntryText>((stray, text) => this.#refuseIfLate(stray, text));
  readonly #unanswered = new Unanswered();
  readonly #held: Held[] = [];
  #heldBytes = 0;

  constructor(
    private readonly file: string,
    private readonly replay: Replay,
  ) {}

  async run(): Promise<void> {
    const { reader, upgrade, tally, onProgress } = this.replay;
    // Under `stable`, a call's result helps to tell which version it was in.
    const needsResults = upgrade !== undefined || reader.scheme === "stable";
    for await (const entries of readEntries(this.file)) {
      const done = entries.flatMap((entry) => {
        this.#hold(entry);
        return this.#release(!needsResults);
      });
      await upgrade?.output.write(done.map((text) => text.edited()));
      onProgress?.(tally.calls);
    }
    const rest = this.#release(true);
    await upgrade?.output.write(rest.map((text) => text.edited()));
  }

  #hold(entry: Entry): void {
    const text = new EntryText(entry);
    const { reader, upgrade, tally, cutter } = this.replay;
    const found = findInRecording(entry.value, reader.isTool);
    cutter?.add(this.file, entry);
    if (upgrade !== undefined) {
      const { edits, left } = followNames(found, reader);
      text.edits.push(...edits);
      for (const { at, name, message } of left)
        tally.fail("unreadable", () => ({ file: this.file, line: text.lineOf(at), name, message }));
    }
    const { fault, value } = entry;
    if (fault) tally.fail("unreadable", () => ({ file: this.file, ...fault }));
    // Each item of an array is checked as if it were a line.
    if (Array.isArray(value)) value.forEach((item, at) => this.#checkShape(item, [at], text));
    else if (found.length === 0) this.#checkShape(value, [], text);
    this.#held.push({ text, exchanges: this.#pairing.add(found, text) });
    this.#heldBytes += entry.bytes.length;
  }

  #checkShape(value: unknown, at: Place, text: EntryText): void {
    if (!isMisshapen(value) || findInRecording(value, this.replay.reader.isTool).length > 0) return;
    this.replay.tally.fail("unreadable", () => ({
      file: this.file,
      line: text.lineOf(at),
      message: 'It is neither a message nor a call, which has a "name" and "arguments".',
    }));
  }

  /** Finishes the oldest entries. One that waits for a result stays, unless `all` or too many wait. */
  #release(all: boolean): EntryText[] {
    const done: EntryText[] = [];
    for (let [held] = this.#held; held !== undefined; [held] = this.#held) {
      const isFull = this.#held.length > MOST_HELD.lines || this.#heldBytes > MOST_HELD.bytes;
      if (!all && !isFull && held.exchanges.some(isWaiting)) break;
      this.#held.shift();
      this.#heldBytes -= held.text.entry.bytes.length;
      for (const exchange of held.exchanges) this.#finish(exchange);
      done.push(held.text);
    }
    return done;
  }

  #finish(exchange: Exchange<EntryText>): void {
    const { reader, tally, drafts, candidates, upgrade } = this.replay;
    const { call } = exchange;
    if (isWaiting(exchange)) this.#pairing.forget(exchange);
    tally.calls += 1;
    if (!reader.owns(call)) return tally.otherTools.add(call.name);
    const verdict = checkCall(reader, call, exchange.answer?.result);
    tally.count(verdict);
    candidates?.add(verdict, call);
    if (verdict.accepted !== undefined) drafts.add(verdict.accepted, call);
    if (upgrade !== undefined) this.#upgrade(exchange, verdict, upgrade);
    else if (verdict.outcome !== "ok")
      this.#fail(exchange, verdict, verdict.outcome, () => describeFault(verdict.failed));
  }

  #upgrade(exchange: Exchange<EntryText>, verdict: Verdict, upgrade: Upgrade): void {
    const { call, source, answer } = exchange;
    const change = rewrite(exchange, verdict, this.replay.reader);
    source.edits.push(...change.call);
    if (change.reason === "failed") {
      upgrade.failed += 1;
    } else if (change.reason !== undefined) {
      this.#fail(exchange, verdict, change.reason, () => change.message);
    } else {
      answer?.source.edits.push(...change.result);
      for (const { edit, source } of change.approvals) source.edits.push(edit);
      if (change.call.length + change.result.length > 0) upgrade.upgraded += 1;
      // A result may need converting though its call reads the same in both versions.
      const isOlder = verdict.accepted?.from.next !== undefined;
      if (isWaiting(exchange) && (isOlder || change.call.length > 0))
        this.#unanswered.add(call, source.entry.line);
    }
  }

  /** The call is written already, so this result would be read as the newest version's. */
  #refuseIfLate(stray: Stray, { entry: { line } }: EntryText): void {
    const callLine = this.#unanswered.lineFor(stray);
    if (callLine === undefined) return;
    const message = `This may be the result of the call on line ${callLine}, which is too far above to be upgraded with it. Nothing was written.`;
    const remedy = "Put each conversation on one line, or save the file as one JSON array.";
    throw inputError({ code: "result-too-far", file: this.file, line, message, remedy });
  }

  #fail(
    { call, source }: Exchange<EntryText>,
    verdict: Verdict,
    kind: FailureKind,
    message: () => string,
  ): void {
    this.replay.tally.fail(kind, () => ({
      file: this.file,
      line: source.lineOf(call.at),
      name: call.name,
      ...calledAs(verdict),
      message: this.replay.redactor.describe(verdict, call, message()),
    }));
  }
}

/** A message without a call is in order, as is a provider's other item. A scalar, or half of a call, is not. */
function isMisshapen(value: unknown): boolean {
  if (value === undefined || Array.isArray(value)) return false;
  if (!isRecord(value)) return true;
  const isNamed = "name" in value && !("role" in value || "type" in value);
  return ("arguments" in value || isNamed) && !("messages" in value);
}

const MOST_IDS = 10_000;

/** The calls that were upgraded with no result found, in case the result turns up later. */
class Unanswered {
  readonly #byId = new Map<string, number>();
  /** Only this project's names come here, so they are few. */
  readonly #byName = new Map<string | undefined, number>();
  /** Those whose ids are missing, or past the limit. */
  readonly #onlyByName = new Map<string | undefined, number>();

  add({ id, name }: RecordedCall, line: number): void {
    this.#byName.set(name, line).set(undefined, line);
    if (id !== undefined && this.#byId.size < MOST_IDS) this.#byId.set(id, line);
    else this.#onlyByName.set(name, line).set(undefined, line);
  }

  /** The line of a call that this may answer. */
  lineFor(stray: Stray): number | undefined {
    if (stray.kind === "mention") return this.#byId.get(stray.id);
    if (stray.id === undefined) return this.#byName.get(stray.name);
    return this.#byId.get(stray.id) ?? this.#onlyByName.get(stray.name);
  }
}
