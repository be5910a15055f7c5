// The edits to definitions/ that put two branches together, apart from each clashing tool's own source.
import { posix } from "node:path";
import { isJsonObject, isRecord, own, sameJson, type Json } from "../../../runtime/core/json.js";
import { untouchedStamp } from "../../adapters/fingerprint.js";
import { AGENTS_FILE, ROUTING_FILE } from "../../load/folders.js";
import type { Config } from "../../project/model.js";
import { parsePublished, publishedText } from "../../project/published-file.js";
import { storedText } from "../../project/stored-file.js";
import { readText, withLf, type Files } from "../../support/files.js";
import { parseJson } from "../../support/json-file.js";
import type { Problem } from "../../support/problem.js";
import type { Clash } from "./clash.js";
import { mergeCode, type Three } from "./merge-code.js";
import { mergeJson } from "./merge-json.js";
import { hasMarkers, isLeftByGit, mergeText } from "./merge-text.js";
import type { Numbering } from "./numbering.js";
import { isPublishedFile, placeOf, type Side } from "./side.js";

export type Sides = Three<Side> & { earlier?: { was: Side; now: Side } };

/** A plan for the working tree. A file that a person has edited since git wrote it is never replaced. */
export class Edits {
  /** With LF line ends. */
  readonly written: Files = new Map();
  readonly removed = new Set<string>();
  readonly problems: Problem[] = [];
  readonly notes: string[] = [];

  constructor(
    readonly config: Config,
    readonly sides: Sides,
    readonly numbering: Numbering,
    readonly ref: string,
  ) {}

  onDisk(file: string): string | undefined {
    const text = readText(this.config.root, file);
    return text === undefined ? undefined : withLf(text);
  }

  committed(file: string): Three<string | undefined> {
    const { base, ours, theirs } = this.sides;
    return {
      base: base.files.get(file),
      ours: ours.files.get(file),
      theirs: theirs.files.get(file),
    };
  }

  isEditedByHand(file: string): boolean {
    const [disk, texts] = [this.onDisk(file), this.committed(file)];
    const { was, now } = this.sides.earlier ?? {};
    // A git rebase merges one commit at a time, into what it has made so far.
    const picked = { base: was?.files.get(file), ours: texts.ours, theirs: now?.files.get(file) };
    return !isLeftByGit(disk, texts) && !(was && isLeftByGit(disk, picked));
  }

  /** Each file keeps the line ends that it has, and a new one takes those of its tool. */
  withLineEnds(): Files {
    const { root, definitions } = this.config;
    return new Map(
      [...this.written].map(([file, text]) => {
        const [folder = ""] = placeOf(this.config, file);
        const model = readText(root, file) ?? readText(root, `${definitions}/${folder}/tool.ts`);
        return [file, model?.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text];
      }),
    );
  }

  /** Everything that our branch changed, under its new name and with its new numbers. */
  carryOurFiles(clashes: Clash[]): void {
    const { base, ours, theirs } = this.sides;
    const vacated: string[] = [];
    const targets = new Set<string>();
    for (const [file, text] of ours.files) {
      if (text === base.files.get(file) || clashes.some((one) => one.ours.file === file)) continue;
      if (isPublishedFile(this.config, file)) {
        this.carryPublished(file, text, clashes);
        continue;
      }
      const target = this.numbering.path(file);
      if (target !== file) vacated.push(file);
      // gen writes a stub that nobody has edited afresh, for the new schemas.
      if (target !== file && untouchedStamp(text) !== undefined) continue;
      targets.add(target);
      this.carry(file, target, text);
    }
    for (const file of vacated.filter((one) => !targets.has(one))) {
      const text = theirs.files.get(file);
      if (this.isEditedByHand(file)) this.keepOrRefuse(file, text !== undefined);
      else if (text === undefined) this.removed.add(file);
      else this.written.set(file, text);
    }
  }

  private carry(file: string, target: string, text: string): void {
    const { numbering } = this;
    const { earlier } = this.sides;
    const renumbered = numbering.text(file, text);
    const committed = this.committed(target);
    const isUnaffected = target === file && renumbered === text;
    const disk = this.onDisk(target);
    if (isUnaffected && committed.base === committed.theirs && !hasMarkers(disk ?? "")) return;

    // During a git rebase, our earlier commits may have been renumbered and mended already.
    const [was, now] = [earlier?.was.files.get(file), earlier?.now.files.get(target)];
    const isCarried = was !== undefined && now !== undefined && now !== committed.theirs;
    const merged = isCarried
      ? this.merge(target, { base: numbering.text(file, was), ours: renumbered, theirs: now })
      : this.merge(target, {
          base: committed.base ?? "",
          ours: renumbered,
          theirs: committed.theirs ?? committed.base ?? "",
        });
    if (merged === disk) return;
    if (merged !== undefined && !this.isEditedByHand(target)) {
      this.written.set(target, merged);
    } else if (hasMarkers(disk ?? "") || (!isUnaffected && !this.isEditedByHand(target))) {
      this.keepOrRefuse(target, false, renumbered === text ? undefined : file);
    } else if (!isUnaffected) {
      this.keepOrRefuse(target, true);
    }
  }

  /** A file that a person has put together stays as it is. */
  private keepOrRefuse(file: string, mayStay: boolean, renumbered?: string): void {
    if (mayStay && !hasMarkers(this.onDisk(file) ?? "")) {
      this.notes.push(
        `${file} was edited by hand, and is left as it is. Check its version numbers.`,
      );
      return;
    }
    this.problems.push({
      code: "merge-conflict",
      file,
      message: `rebase wrote nothing: it cannot put together what the two branches, and any edit since, made of this file.`,
      remedy: `Merge it by hand${renumbered ? ", with the new numbers of your versions" : ""}, or delete it if it is your own under an old number. Then run toolpin rebase ${this.ref} again.`,
    });
  }

  /** Another tool's file may name one of our versions, as its replacement or in a split. */
  private carryPublished(file: string, text: string, clashes: Clash[]): void {
    const entry = parsePublished(parseJson(text, file), file);
    const clash = clashes.find(({ ours }) => ours.name === entry.tool);
    if (clash !== undefined && entry.version > clash.fork) return;
    const renumbered = this.numbering.entry(entry);
    if (sameJson(renumbered, entry) || this.isEditedByHand(file)) return;
    this.written.set(file, publishedText(renumbered));
  }

  private merge(file: string, texts: Three<string>): string | undefined {
    const { definitions } = this.config;
    if (file === posix.join(definitions, ROUTING_FILE)) return mergeRouting(file, texts);
    const merged = mergeText(texts.base, texts.ours, texts.theirs);
    if (file.endsWith(".json")) return merged ?? mergeSavedCalls(file, texts);
    // Two adapters for one step are not two edits of one adapter, and nothing would check a guess.
    if (merged !== undefined || placeOf(this.config, file)[1] === "adapters") return merged;
    return mergeCode(file, texts, file === posix.join(definitions, AGENTS_FILE));
  }
}

function parsed(file: string, { base, ours, theirs }: Three<string>): Three<Json> {
  const read = (text: string): Json => parseJson(text || "{}", file);
  return { base: read(base), ours: read(ours), theirs: read(theirs) };
}

function mergeRouting(file: string, texts: Three<string>): string | undefined {
  if (texts.base === texts.theirs) return texts.ours;
  const { base, ours, theirs } = parsed(file, texts);
  // Both sides may have given a tool its first rows.
  const shared = Object.keys(ours ?? {}).filter((tool) => isRecord(theirs) && own(theirs, tool));
  const empty = Object.fromEntries(shared.map((tool) => [tool, {}]));
  let isClean = true;
  const start = { ...empty, ...(isJsonObject(base) && base) };
  const table = mergeJson(start, ours, theirs, () => (isClean = false));
  const indent = /^[ \t]+(?=")/m.exec(texts.ours)?.[0] ?? "  ";
  return isClean ? `${JSON.stringify(table, null, indent)}\n` : undefined;
}

/** Both sides saved calls of one version: all of them stay. */
function mergeSavedCalls(file: string, texts: Three<string>): string | undefined {
  const { base, ours, theirs } = parsed(file, texts);
  if (!/\/fixtures\/v\d+\.json$/.test(file) || !isJsonObject(ours)) return undefined;
  const lists = ["calls", "results"].flatMap((key) => {
    const [old = [], mine = [], other = []] = [base, ours, theirs].map((side) => {
      const list = isJsonObject(side) ? own(side, key) : [];
      return Array.isArray(list) ? list : [];
    });
    const has = (list: Json[], value: Json): boolean => list.some((one) => sameJson(one, value));
    const kept = other.filter((value) => has(mine, value) || !has(old, value));
    const all = [...kept, ...mine.filter((value) => !has(other, value) && !has(old, value))];
    return all.length > 0 ? [[key, all]] : [];
  });
  return storedText({ format: ours.format, ...Object.fromEntries(lists) });
}
