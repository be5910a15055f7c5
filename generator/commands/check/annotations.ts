// GitHub Actions workflow commands, which put a problem on its line in a pull request.
import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import type { Problem } from "../../support/problem.js";

/** `prefix` leads from the repository's root to the project's. */
export function annotation(level: "error" | "warning", problem: Problem, prefix: string): string {
  const { file, line, column, code, message, remedy } = problem;
  const place = file === "." ? {} : { file: posix.join(prefix, file), line, col: column };
  const properties = Object.entries({ ...place, title: `toolpin ${code}` })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`);
  const body = `${message}\n${remedy}`.replace(/[%\r\n]/g, encodeURIComponent);
  return `::${level} ${properties.join(",")}::${body}`;
}

/** A report quotes descriptions, and the runner must not take a line of one for a command. */
export function withoutCommands(text: string): string {
  const token = randomUUID();
  return `::stop-commands::${token}\n${text}\n::${token}::`;
}
