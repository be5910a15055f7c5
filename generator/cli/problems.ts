import { plural } from "../../runtime/core/text.js";
import type { Problem } from "../support/problem.js";

/** Names and descriptions come from files, so they must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, (control) => JSON.stringify(control).slice(1, -1));
}

export function formatProblem({ file, line, column, code, message, remedy }: Problem): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  const body = `${message}${message.includes("\n") ? "\n" : " "}${remedy}`;
  return printable(`${place}: ${code}\n${body.replace(/^(?=.)/gm, "  ")}`);
}

export function formatProblems(problems: Problem[]): string {
  return [...problems.map(formatProblem), `${plural(problems.length, "problem")}.`].join("\n\n");
}

export function problemJson({ code, file, line, column, message, remedy }: Problem): object {
  return { code, file, line, column, message, remedy };
}
