// Keeps each answer in a file of its own, so that runs can share a folder and stop at any point.
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isRecord } from "../../../../runtime/core/json.js";
import { isFile, listFolder, writeFiles } from "../../../support/files.js";
import { hashText } from "../../../support/hash.js";
import { inputError, messageOf } from "../../../support/problem.js";
import type { Completion, ModelRequest } from "./types.js";

/** Raise it when the same request would be sent or read in another way. */
const FORMAT = 1;

export class AnswerCache {
  /** `scope` is all that the answers depend on, apart from the request and the trial. */
  constructor(
    private readonly folder: string,
    private readonly scope: string,
  ) {}

  /** Not canonical JSON: a model reads the order of properties, and a change of order is measured. */
  keyOf({ messages, tools }: ModelRequest, trial: number): string {
    return hashText(JSON.stringify([FORMAT, this.scope, messages, tools, trial]));
  }

  /** A torn or foreign entry counts as none, and is replaced. */
  read(key: string): Completion | undefined {
    try {
      const entry: Completion = JSON.parse(readFileSync(join(this.folder, `${key}.json`), "utf8"));
      return isRecord(entry.response) && Array.isArray(entry.response.choices) ? entry : undefined;
    } catch {
      return undefined;
    }
  }

  /** Stops the run if it cannot, since whatever was paid for next would be lost too. */
  write(key: string, completion: Completion): void {
    try {
      mkdirSync(this.folder, { recursive: true });
      const files = new Map([[`${key}.json`, JSON.stringify(completion)]]);
      // Answers quote the cases. A folder that already holds files may be one that the user commits.
      if (!isFile(this.folder, ".gitignore") && listFolder(this.folder, ".").length === 0)
        files.set(".gitignore", "*\n");
      writeFiles(this.folder, files);
    } catch (error) {
      throw inputError({
        code: "bad-usage",
        file: this.folder,
        message: `An answer cannot be cached here: ${messageOf(error).replace(/\.?$/, ".")}`,
        remedy: "Choose another folder with --cache, or pass --no-cache.",
      });
    }
  }
}
