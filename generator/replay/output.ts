import { open, rename, rm, stat, type FileHandle } from "node:fs/promises";
import { ProblemsError } from "../problem.js";

/** The upgraded file. It appears whole or not at all. */
export class Output {
  private constructor(
    private readonly file: string,
    private readonly temporary: string,
    private readonly handle: FileHandle,
  ) {}

  /** Refuses the input under any of its names: a link, or another spelling of its path. */
  static async open(file: string, input: string): Promise<Output> {
    const [source, target] = await Promise.all([stat(input), stat(file).catch(() => undefined)]);
    const isInput = target?.dev === source.dev && target.ino === source.ino;
    if (isInput || target?.isFile() === false) {
      const message = isInput
        ? "This is the input, which is never overwritten."
        : "This is not a regular file.";
      const remedy = "Give --out another file.";
      throw new ProblemsError([{ code: "output-taken", file, message, remedy, unreadable: true }]);
    }
    const temporary = `${file}.${process.pid}.tmp`;
    // Conversations are often private, so the copy is no more readable than the input.
    return new Output(file, temporary, await open(temporary, "wx", (source.mode & 0o666) | 0o600));
  }

  async write(parts: Uint8Array[]): Promise<void> {
    await this.handle.appendFile(Buffer.concat(parts));
  }

  async keep(): Promise<void> {
    await this.handle.close();
    await rename(this.temporary, this.file);
  }

  /** Does nothing after `keep`. */
  async discard(): Promise<void> {
    await this.handle.close();
    await rm(this.temporary, { force: true });
  }
}
