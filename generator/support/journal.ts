// Writes that a kill or a full disk cannot leave half done. A command first lists what it will write
// in a journal, and deletes that last. So a journal whose process is gone says what is left to mend.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import type { Problem } from "./problem.js";

/** A file's exact text before and after. Each is absent where there is no such file. */
export type Edit = { file: string; before?: string; after?: string };

/** While a journal is `staged`, only temporary files need mending. Once `applying`, its edits do too. */
type Phase = "staged" | "applying";

const JOURNAL_NAME = /^\.toolpin-(staged|applying)\.(\d+)\.tmp$/;
/** An older journal is abandoned even if its process id is in use, since ids are used again. */
const LONGEST_WRITE_MS = 30_000;
const POLL_MS = 20;

export class Journal {
  private constructor(
    private readonly root: string,
    private readonly pid: number,
    private readonly edits: Edit[],
    private phase: Phase,
  ) {}

  /** Always `close` it, unless `apply` is called. */
  static open(root: string, edits: Edit[]): Journal {
    const journal = new Journal(root, process.pid, edits, "staged");
    try {
      writeFileSync(journal.path(), JSON.stringify(edits));
    } catch (error) {
      rmSync(journal.path(), { force: true });
      throw error;
    }
    return journal;
  }

  /** Those that stopped commands left in `root`. It waits for a command that is still writing. */
  static abandonedIn(root: string): Journal[] {
    for (;;) {
      const found = (existsSync(root) ? readdirSync(root) : []).flatMap((name) => {
        const [, phase, pid] = JOURNAL_NAME.exec(name) ?? [];
        return pid === undefined ? [] : [{ path: resolve(root, name), phase, pid: Number(pid) }];
      });
      const abandoned = found.filter(({ path, pid }) => !isInUse(path, pid));
      if (found.every((one) => one.phase === "staged" || abandoned.includes(one))) {
        return abandoned.map(
          ({ path, phase, pid }) =>
            new Journal(root, pid, readEdits(path), phase === "staged" ? phase : "applying"),
        );
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
    }
  }

  /** Where a file's new text waits until it is renamed into place. */
  staged(file: string): string {
    return `${resolve(this.root, file)}.${this.pid}.tmp`;
  }

  stage(file: string, text: string): void {
    mkdirSync(dirname(this.staged(file)), { recursive: true });
    writeFileSync(this.staged(file), text);
  }

  /** Makes every edit or none. All text is on the disk before the first file is replaced. */
  apply(): void {
    try {
      for (const { file, after } of this.edits) if (after !== undefined) this.stage(file, after);
      this.enter("applying");
      for (const { file, after } of this.edits) {
        if (after === undefined) removeFile(this.root, file);
        else renameSync(this.staged(file), resolve(this.root, file));
      }
    } catch (error) {
      this.recover();
      throw error;
    }
    this.close();
  }

  /**
   * Undoes the edits, so that the command can start again. If a person has since worked on a file's
   * new text, it makes the rest of them instead. A file that a person changed is never written.
   */
  recover(): Problem[] {
    const edits = this.phase === "applying" ? this.edits : [];
    const now = new Map(edits.map(({ file }) => [file, exactText(this.root, file)]));
    const changed = edits.filter(
      ({ file, before, after }) => now.get(file) !== before && now.get(file) !== after,
    );
    const isPending = ({ file, after }: Edit): boolean =>
      after === undefined || existsSync(this.staged(file));
    const builtOn = changed.find((edit) => !isPending(edit));
    if (builtOn !== undefined && changed.some(isPending))
      return changed.filter(isPending).map((edit) => this.conflict(edit, builtOn));

    for (const { file, before, after } of edits) {
      const [from, to] = builtOn === undefined ? [after, before] : [before, after];
      if (now.get(file) !== from) continue;
      // Recovery can be killed too, and the next must know that this file is pending again.
      if (builtOn === undefined && after !== undefined) this.stage(file, after);
      this.put(file, to);
    }
    this.close();
    return [];
  }

  /** Removes the temporary files and the folders that were made for them, and then itself. */
  close(): void {
    const left = this.edits
      .flatMap(({ file }) => [this.staged(file), this.staged(`${file}.recovered`)])
      .filter((path) => existsSync(path));
    if (left.length > 0) this.enter("staged");
    for (const path of left) rmSync(path, { force: true });
    for (const folder of new Set(this.edits.map(({ file }) => dirname(file))))
      removeEmptyFolders(this.root, folder);
    rmSync(this.path(), { force: true });
  }

  private path(): string {
    return resolve(this.root, `.toolpin-${this.phase}.${this.pid}.tmp`);
  }

  private enter(phase: Phase): void {
    if (phase === this.phase) return;
    renameSync(this.path(), resolve(this.root, `.toolpin-${phase}.${this.pid}.tmp`));
    this.phase = phase;
  }

  private put(file: string, text: string | undefined): void {
    if (text === undefined) return removeFile(this.root, file);
    this.stage(`${file}.recovered`, text);
    renameSync(this.staged(`${file}.recovered`), resolve(this.root, file));
  }

  private conflict({ file, after }: Edit, builtOn: Edit): Problem {
    const staged = `${file}.${this.pid}.tmp`;
    return {
      code: "edit-interrupted",
      file,
      line: 1,
      message: `A command was stopped after it wrote ${builtOn.file} and before it ${after === undefined ? "deleted" : "wrote"} this file. Both have been edited since, so it can be neither undone nor finished.`,
      remedy:
        after === undefined
          ? "Move what you need out of this file, and delete it."
          : `Make your edit in ${staged}, which holds the command's text, and move that over this file.`,
    };
  }
}

/** Mends what a stopped command left in `root`. Call it before reading the project. */
export function recoverEdits(root: string): Problem[] {
  return Journal.abandonedIn(root).flatMap((journal) => journal.recover());
}

/** With its BOM. */
export function exactText(root: string, file: string): string | undefined {
  const path = resolve(root, file);
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** Also removes the folders that this leaves empty. */
export function removeFile(root: string, file: string): void {
  rmSync(resolve(root, file), { force: true });
  removeEmptyFolders(root, dirname(file));
}

function removeEmptyFolders(root: string, deepest: string): void {
  for (let folder = deepest; folder !== dirname(folder); folder = dirname(folder)) {
    const path = resolve(root, folder);
    if (!existsSync(path)) continue;
    if (!lstatSync(path).isDirectory() || readdirSync(path).length > 0) return;
    rmdirSync(path);
  }
}

/** A journal that was cut short, or is gone by now, has nothing to mend. */
function readEdits(path: string): Edit[] {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return [];
  }
}

function isInUse(path: string, pid: number): boolean {
  const writtenAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
  // It was renamed or deleted a moment ago.
  if (writtenAt === undefined) return true;
  if (pid === process.pid || Math.abs(Date.now() - writtenAt) > LONGEST_WRITE_MS) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return error instanceof Error && "code" in error && error.code === "EPERM";
  }
}
