import { createWriteStream } from "node:fs";
import { lstat, open, rename, stat, type FileHandle } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { pipeline } from "node:stream/promises";
import { Journal, recoverEdits } from "../../support/journal.js";
import { inputError } from "../../support/problem.js";

type Flag = "--out" | "--cases";

/**
 * The upgraded file, or the cases. It appears whole or not at all. Until then it has no name, so a command that is
 * stopped leaves nothing behind. A signal handler could not do that while an adapter is in a loop.
 */
export class Output {
  private constructor(
    private readonly file: string,
    private readonly mode: number,
    private readonly handle: FileHandle,
    private readonly flag: Flag,
  ) {}

  /** Refuses the input under any of its names: a link, or another spelling of its path. */
  static async open(file: string, inputs: string[], flag: Flag): Promise<Output> {
    const refuse = (code: string, message: string): never => {
      const remedy = `Give ${flag} another file.`;
      throw inputError({ code, file, message, remedy });
    };
    const sources = await Promise.all(inputs.map((input) => stat(input)));
    // With an ending added, "out/" is looked for in out, and not beside it.
    const [target, folder] = await Promise.all(
      [file, dirname(`${file}.tmp`)].map((path) => stat(path).catch(() => undefined)),
    );
    if (sources.some(({ dev, ino }) => target?.dev === dev && target.ino === ino))
      refuse("output-taken", "This is the input, which is never overwritten.");
    if (target?.isFile() === false) refuse("output-taken", "This is not a regular file.");
    if (!folder?.isDirectory()) refuse("file-unwritable", "Its folder does not exist.");
    await refuseToReplaceCases(file, flag);
    // Conversations are often private, so the copy is no more readable than the input.
    const mode = sources.reduce((bits, source) => bits & source.mode, 0o666) | 0o600;
    recoverEdits(dirname(file));
    const handle = await withTemporary(file, (unnamed) => open(unnamed, "wx+", mode));
    return new Output(file, mode, handle, flag);
  }

  async write(parts: Uint8Array[]): Promise<void> {
    await this.handle.appendFile(Buffer.concat(parts));
  }

  async keep(): Promise<void> {
    await withTemporary(this.file, async (temporary) => {
      await pipeline(
        this.handle.createReadStream({ start: 0, highWaterMark: 1024 * 1024 }),
        createWriteStream(temporary, { flags: "wx", mode: this.mode }),
      );
      await refuseToReplaceCases(this.file, this.flag);
      await rename(temporary, this.file);
    });
  }

  /** Does nothing after `keep`. */
  async discard(): Promise<void> {
    await this.handle.close();
  }
}

/** People correct cases and add their own, so a file of them cannot be made again. */
async function refuseToReplaceCases(file: string, flag: Flag): Promise<void> {
  if (flag !== "--cases" || !(await lstat(file).catch(() => undefined))) return;
  const message = "This file exists, and cases never replace a file.";
  const remedy = "Give --cases another file, or remove this one.";
  throw inputError({ code: "output-taken", file, message, remedy });
}

/** The temporary file is removed afterwards or, after a kill, by the next run. */
async function withTemporary<T>(file: string, use: (path: string) => Promise<T>): Promise<T> {
  const journal = Journal.open(dirname(file), [{ file: basename(file) }]);
  try {
    return await use(journal.staged(basename(file)));
  } finally {
    journal.close();
  }
}
