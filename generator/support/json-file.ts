// Reading a JSON file, and saying why one is not JSON.
import { parse, printParseErrorCode, type ParseError } from "jsonc-parser";
import { NotJson } from "../../runtime/core/json-copy.js";
import { parseDocument, type MayRound } from "../../runtime/core/json-text/read.js";
import type { Json } from "../../runtime/core/json.js";
import { readText } from "./files.js";
import { inputError, messageOf, ProblemsError, type Problem } from "./problem.js";

/** Throws a `ProblemsError` that names the line if the file is missing or is not JSON. */
export function readJson(root: string, file: string, mayRound?: MayRound): Json {
  const unreadable = (message: string): ProblemsError =>
    inputError({ code: "file-unreadable", file, message, remedy: "Check the path." });
  let text: string | undefined;
  try {
    text = readText(root, file);
  } catch (error) {
    if (error instanceof ProblemsError) throw error;
    throw unreadable(`The file cannot be read: ${messageOf(error)}.`);
  }
  if (text === undefined) throw unreadable("There is no such file.");
  return parseJson(text, file, mayRound);
}

export function parseJson(text: string, file: string, mayRound?: MayRound): Json {
  try {
    return parseDocument(text, mayRound);
  } catch (thrown) {
    throw new ProblemsError([jsonProblem(thrown, text, file)]);
  }
}

type Cause = { sign: RegExp; message: string; remedy: string; code?: string };

/** What people save in place of JSON. No sign can occur in valid JSON text. */
const WHOLE_FILE_CAUSES: Cause[] = [
  { sign: /^\s*$/, message: "The file is empty.", remedy: "Put its JSON in it, or remove it." },
  {
    sign: /^(?:[^\0]\0[^\0]\0|\0[^\0]\0[^\0])/,
    message: "The file is UTF-16 text.",
    remedy: "Save it as UTF-8.",
  },
  {
    code: "merge-conflict",
    sign: /^<{7}( |\r?$)/m,
    message: "The file holds merge conflict markers.",
    remedy: "Resolve the conflict.",
  },
  {
    sign: /^ {0,3}(```|~~~)/m,
    message: "The file holds a Markdown code fence.",
    remedy: "Keep only the JSON between the fences.",
  },
  {
    sign: /^HTTP\/\d/,
    message: "The file is a saved HTTP response, with its headers.",
    remedy: "Keep only the JSON of its body.",
  },
  {
    sign: /^(event|data):/m,
    message: "The file is a saved stream of server-sent events.",
    remedy: 'Keep only the JSON after "data:".',
  },
];

/** By what stands where the syntax first fails. */
const TOKEN_CAUSES: Cause[] = [
  {
    sign: /^-?(NaN|Infinity)\b/,
    message: "JSON has no NaN or Infinity.",
    remedy: "Write a finite number, or remove the field.",
  },
  {
    sign: /^(True\b|False\b|None\b|')/,
    message: "JSON has no single quotes, True, False or None.",
    remedy: "Write double quotes, true, false and null. In Python, save it with json.dump.",
  },
  { sign: /^\/[/*]/, message: "JSON has no comments.", remedy: "Remove the comment." },
];

/** Says where and why the reader of JSON text refused `text`. */
export function jsonProblem(thrown: unknown, text: string, file: string): Problem {
  const problem = (offset: number, cause: Omit<Cause, "sign">): Problem => {
    const { code = "invalid-json", message, remedy } = cause;
    return { code, file, ...positionOf(text, offset), message, remedy, unreadable: true };
  };
  if (thrown instanceof NotJson) {
    const remedy =
      thrown.reason === "repeat"
        ? "Merge the two, or remove one."
        : `Keep integers within ±${Number.MAX_SAFE_INTEGER}, or write it as a string.`;
    return problem(thrown.offset ?? 0, { message: thrown.message, remedy });
  }
  const whole = WHOLE_FILE_CAUSES.find(({ sign }) => sign.test(text));
  if (whole !== undefined) return problem(text.search(whole.sign), whole);

  // JSON.parse gives no position for many faults, so a second parser finds it.
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: true });
  const [first] = errors;
  const offset = first?.offset ?? 0;
  const token = TOKEN_CAUSES.find(({ sign }) => sign.test(text.slice(offset)));
  const cause = first && printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  const message = `The file is not valid JSON: ${cause?.toLowerCase() ?? "it cannot be parsed"}.`;
  return problem(offset, token ?? { message, remedy: "Fix the syntax." });
}

export function positionOf(text: string, offset: number): { line: number; column: number } {
  const before = text.slice(0, offset);
  return { line: before.split("\n").length, column: offset - before.lastIndexOf("\n") };
}
