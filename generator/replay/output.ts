import { open, rename, rm, stat, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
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
    const refuse = (code: string, message: string): never => {
      const remedy = "Give --out another file.";
      throw new ProblemsError([{ code, file, message, remedy, unreadable: true }]);
    };
    const source = await stat(input);
    const [target, folder] = await Promise.all(
      [file, dirname(file)].map((path) => stat(path).catch(() => undefined)),
    );
    if (target?.dev === source.dev && target.ino === source.ino)
      refuse("output-taken", "This is the input, which is never overwritten.");
    if (target?.isFile() === false) refuse("output-taken", "This is not a regular file.");
    if (!folder?.isDirectory()) refuse("file-unwritable", "Its folder does not exist.");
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
