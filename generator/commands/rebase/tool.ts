// Plans one clashing tool: its source, checked by running it, and the history that goes with it.
import type { Contract } from "../../../runtime/core/catalog.js";
import type { Change } from "../../../runtime/core/changes.js";
import { isJsonObject, own, sameJson } from "../../../runtime/core/json.js";
import { listed } from "../../../runtime/core/text.js";
import { draftContract } from "../../load/aliases.js";
import { linesOf } from "../../load/spent-lines.js";
import { historyOf } from "../../project/declarations.js";
import type { Tool, Version } from "../../project/model.js";
import {
  publishedPath,
  type PublishedEntry,
  type PublishedVersion,
} from "../../project/published-file.js";
import { savedCallsPath } from "../../project/saved-calls.js";
import { storedText } from "../../project/stored-file.js";
import { changeCall } from "../../support/change-call.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { parseJson } from "../../support/json-file.js";
import { contractHash } from "../../support/hash.js";
import { ProblemsError, type Problem } from "../../support/problem.js";
import { firstUnfitExample, refitted, withFittingExamples, withRefittedExamples } from "./calls.js";
import {
  describePlace,
  findConflicts,
  mergedContract,
  versionOf,
  written,
  type Clash,
} from "./clash.js";
import type { Edits } from "./files.js";
import { mergeCode } from "./merge-code.js";
import { differences } from "./merge-json.js";
import { hasMarkers } from "./merge-text.js";
import { moved } from "./numbering.js";
import { evaluate } from "./side.js";
import { mergeToolSource } from "./source.js";

export type RebasedTool = {
  clash: Clash;
  /** Their history, and our published versions as they will be but for their labels and fixtures. */
  settled: PublishedEntry[];
  pending: PublishedVersion[];
};

/** Adds the tool's files to `edits`, or throws a `ProblemsError`. With `resolved`, tool.ts settles a refusal. */
export async function rebaseTool(
  edits: Edits,
  clash: Clash,
  resolved: boolean,
): Promise<RebasedTool> {
  try {
    return await planTool(edits, clash, false);
  } catch (error) {
    if (!resolved || !(error instanceof ProblemsError)) throw error;
    return planTool(edits, clash, true);
  }
}

async function planTool(edits: Edits, clash: Clash, resolved: boolean): Promise<RebasedTool> {
  const { file, folder } = clash.ours;
  const refuse = (code: string, message: string): ProblemsError =>
    new ProblemsError([refusal(edits, clash, code, message)]);
  stopOnTheirDraft(edits, clash);
  const conflicts = resolved ? [] : findConflicts(clash);
  if (conflicts.length > 0)
    throw refuse("rebase-conflict", `both branches changed ${listed(conflicts, 5)}.`);

  const isByHand = resolved || edits.isEditedByHand(file);
  const text = isByHand ? edits.onDisk(file) : mergedSource(edits, clash);
  if (text === undefined) throw refuse("rebase-failed", "the two sides' code cannot be merged.");
  if (hasMarkers(text)) throw refuse("rebase-failed", "tool.ts still holds conflict markers.");

  const settled = settledHistory(clash);
  const toolIn = async (source: string): Promise<Tool> => {
    try {
      const overlay = new Map([...edits.written, [file, source]]);
      const build = await evaluate(edits.config, [folder], overlay);
      return build(folder, [...settled, ...pendingEntries(edits, clash, () => undefined)]);
    } catch (error) {
      if (!(error instanceof ProblemsError) || resolved) throw error;
      const cause = error.problems[0]?.message;
      throw refuse("rebase-failed", `tool.ts${isByHand ? "" : ", once merged,"} fails: ${cause}`);
    }
  };
  const tool = await toolIn(text);

  const newest = tool.versions.at(-1);
  const last = clash.mine.at(-1);
  /** What tool.ts says of one of our versions. The short form says only what the last one is. */
  const declared = (version: Version, within = tool): Version | undefined => {
    if (!within.short) return versionOf(within, moved(clash, version.number));
    return version === last ? within.versions.at(-1) : undefined;
  };
  const isRight = (version: Version): boolean =>
    resolved || lacking(clash, version, declared(version)).length === 0;
  // bump can restore the code of a published version, but not that of the newest, or of a draft.
  for (const version of clash.mine.filter((one) => one === last || !one.published)) {
    const number = moved(clash, version.number);
    if (declared(version) === undefined)
      throw refuse("rebase-failed", `tool.ts has no v${number}.`);
    if (isRight(version)) continue;
    const places = listed(lacking(clash, version, declared(version)), 5);
    const state = isByHand ? "as it was merged by hand" : "once merged";
    throw refuse(
      "rebase-failed",
      `in tool.ts ${state}, v${number} does not hold both edits: see ${places}.`,
    );
  }

  const inSource = clash.mine.flatMap((version) => declared(version) ?? []);
  const source = new ToolSource(file, text);
  const refittedText = await withRefittedExamples(source, inSource, inputChanges(clash));
  // Refitting an example that is shown changes its version's contract.
  const final = refittedText === text ? tool : await toolIn(refittedText);
  const pending = pendingEntries(
    edits,
    clash,
    (version) => {
      const found = isRight(version) ? declared(version, final) : undefined;
      const contract = found?.pendingEdit ?? found?.contract;
      const stale = contract ? firstUnfitExample(contract) : -1;
      if (stale === -1) return contract;
      const number = moved(clash, version.number);
      throw refuse("rebase-failed", `v${number} shows example ${stale + 1}, which no longer fits.`);
    },
    written(newest),
  );
  edits.written.set(file, refittedText);
  refitSavedCalls(edits, clash, tool);
  takeTheirHistory(edits, clash);
  return { clash, settled, pending };
}

function inputChanges({ other, mine }: Clash): Change[] {
  return [...other, ...mine]
    .flatMap(({ changes }) => changes)
    .filter(({ side }) => side === "input");
}

function mergedSource(edits: Edits, clash: Clash): string | undefined {
  const { file } = clash.ours;
  const { base = "", ours = "", theirs = "" } = edits.committed(file);
  const merge = (text: string): string | undefined =>
    mergeToolSource(clash, { base, ours: edits.numbering.text(file, text), theirs });
  const merged = merge(ours);
  const { earlier } = edits.sides;
  const [was, now] = [earlier?.was.files.get(file), earlier?.now.files.get(file)];
  if (merged === undefined || was === undefined || now === undefined || now === theirs)
    return merged;
  // What was mended by hand when a git rebase stopped before stays mended.
  const before = merge(was);
  return before && mergeCode(file, { base: before, ours: merged, theirs: now });
}

function lacking(clash: Clash, version: Version, found: Version | undefined): string[] {
  const places = differences(mergedContract(clash, version), written(found)).map(describePlace);
  // A published step of the short form keeps its lines in its file.
  const lines = clash.ours.short && version.published ? [] : version.changes;
  const lost = lines.filter((line) => !found?.changes.some((one) => sameJson(one, line)));
  return [...new Set(places), ...lost.map((line) => changeCall(line))];
}

function refusal({ ref }: Edits, clash: Clash, code: string, message: string): Problem {
  const { name, file, short } = clash.ours;
  const numbers = clash.mine.map(({ number }) => `v${moved(clash, number)}`);
  const goal = short
    ? "Edit tool.ts until it says what the tool should now be"
    : `In tool.ts, keep the versions of ${ref} and write yours after them as ${listed(numbers, 5)}, with their edits too`;
  return {
    code,
    file,
    message: `rebase wrote nothing. In ${name}, ${message}`,
    remedy: `${goal}. Then run toolpin rebase ${ref} --resolved.`,
  };
}

/** Versions are published in order, and their draft is not ours to publish. */
function stopOnTheirDraft({ ref }: Edits, { ours, mine, other }: Clash): void {
  const draft = other.find(({ published }) => published === undefined);
  if (draft === undefined || mine[0]?.published === undefined) return;
  throw new ProblemsError([
    {
      code: "rebase-after-draft",
      file: ours.file,
      message: `rebase wrote nothing. ${ours.name}@${draft.number} is a draft in ${ref}, and your published versions cannot follow a draft.`,
      remedy: `Publish it in ${ref}, and merge that.`,
    },
  ]);
}

/** Either side may have pruned what they share, or published a draft that they share. */
function settledHistory({ ours, theirs, fork }: Clash): PublishedEntry[] {
  const shared = historyOf(ours).filter(({ version }) => version <= fork);
  const all = [...shared, ...historyOf(theirs), ...ours.tombstones];
  const byNumber = new Map(all.map((entry) => [entry.version, entry]));
  return [...byNumber.values()].toSorted((a, b) => a.version - b.version);
}

function pendingEntries(
  { numbering }: Edits,
  clash: Clash,
  declared: (version: Version) => Contract | undefined,
  decided?: object,
): PublishedVersion[] {
  // Their spent lines stay in a short tool.ts, and must not look as if they had been written again.
  const theirLines = clash.other.flatMap(({ published }) => [
    ...linesOf(published?.step),
    ...(published?.spent ?? []),
  ]);
  const entries: PublishedVersion[] = [];
  for (const version of clash.mine) {
    if (version.published === undefined) continue;
    const { source: _source, spent, ...entry } = numbering.entry(version.published);
    const { changes, declaredImpact: impact } = version;
    const withdrawn = aliasesOf(versionOf(clash.ours, version.number - 1)).filter(
      (name) => !aliasesOf(version).includes(name),
    );
    const contract = draftContract(
      declared(version) ??
        withFittingExamples(mergedContract(clash, version, decided), inputChanges(clash)),
      (entries.at(-1) ?? clash.other.at(-1))?.contract,
      { changes, impact, withdrawn },
    );
    const number = moved(clash, version.number);
    entries.push({
      ...entry,
      ...(spent && { spent: [...spent, ...theirLines] }),
      version: number,
      major: number,
      hash: contractHash(contract),
      contract,
      records: [],
    });
  }
  return entries;
}

function aliasesOf(version: Version | undefined): string[] {
  return (version?.contract.aliases ?? []).map(({ from }) => from);
}

function takeTheirHistory(edits: Edits, clash: Clash): void {
  const path = (number: number): string => publishedPath(edits.config, clash.ours.folder, number);
  for (const { number } of clash.mine.filter(({ published }) => published))
    for (const one of [number, moved(clash, number)]) edits.removed.add(path(one));
  for (const { version } of historyOf(clash.theirs).filter((one) => one.version > clash.fork)) {
    edits.removed.delete(path(version));
    edits.written.set(path(version), edits.committed(path(version)).theirs ?? "");
  }
}

function refitSavedCalls(edits: Edits, clash: Clash, tool: Tool): void {
  const changes = clash.other.flatMap((version) => version.changes);
  for (const { number } of clash.mine) {
    const file = savedCallsPath(edits.config, tool.folder, moved(clash, number));
    const text = edits.written.get(file);
    const saved = text === undefined ? undefined : parseJson(text, file);
    const version = versionOf(tool, moved(clash, number));
    if (!isJsonObject(saved) || version === undefined) continue;
    for (const [key, side] of [
      ["calls", "input"],
      ["results", "output"],
    ] as const) {
      const values = own(saved, key);
      if (!Array.isArray(values)) continue;
      const wanted = changes.filter((change) => change.side === side);
      const now = values.map((value) => refitted(value, version[side], wanted));
      if (now.every((value, index) => value === values[index])) continue;
      saved[key] = now;
      edits.written.set(file, storedText(saved));
    }
  }
}
