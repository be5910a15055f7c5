// The last stage before a handler whose input is written in a schema library: the library's parse.
import { mismatch } from "../../call/explain/mismatch.js";
import { Failed, failed, linksOf, type Link, type ValidCall } from "../../call/index.js";
import { untilAborted } from "../../core/abort.js";
import type { Json } from "../../core/json.js";
import { OutOfDate, type Issue, type Parsed, type Parser } from "../../core/parser.js";
import { follow, samePath, valueAt, type Path } from "../../core/path.js";
import { isToolError } from "../../core/signals.js";
import { clip, nameOf, printable } from "../../core/text.js";
import { Matcher } from "../../schema/view/index.js";
import { failureOf } from "./exceptions.js";

/** A library's message often quotes the value. */
const LONGEST_MESSAGE = 300;

/** More than a mismatch lists, so that it can say that some were left out. */
const MOST_ISSUES = 12;

/** What the handler is given, or why it must not run. */
type Verdict = { value: unknown } | Failed;

/** Gives a promise only if the library does. Never throws or rejects. */
export function parseArguments(
  parser: Parser,
  validCall: ValidCall,
  signal?: AbortSignal,
): Verdict | Promise<Verdict> {
  try {
    const parsed = parser(validCall.args);
    return "then" in parsed
      ? awaitVerdict(validCall, parsed, signal)
      : verdictOf(validCall, parsed);
  } catch (cause) {
    return parserFailure(validCall, cause);
  }
}

async function awaitVerdict(
  validCall: ValidCall,
  parsing: Promise<Parsed>,
  signal: AbortSignal | undefined,
): Promise<Verdict> {
  try {
    return verdictOf(validCall, (await untilAborted(parsing, signal)) as Parsed);
  } catch (cause) {
    return parserFailure(validCall, cause);
  }
}

function verdictOf(validCall: ValidCall, parsed: Parsed): Verdict {
  return parsed.issues === undefined ? parsed : refusal(validCall, parsed.issues);
}

function parserFailure(validCall: ValidCall, cause: unknown): Failed {
  if (isToolError(cause)) return failureOf(validCall, cause);
  const fields = cause instanceof OutOfDate ? OUT_OF_DATE : THREW;
  return failed("handler_error", validCall.from, fields, { cause });
}

const OUT_OF_DATE = {
  message: "The tool's generated code is older than its definition, so the call was not run.",
  hint: "Go on without this tool, or tell the user that its owner must run toolpin gen.",
};

const THREW = {
  message: "The tool failed while it was checking the arguments, so the call was not run.",
  hint: "Nothing was done. Check the arguments against the tool's description, or tell the user.",
};

function refusal(validCall: ValidCall, issues: readonly Issue[]): Failed {
  const links = linksOf(validCall);
  // A limit of 500 cents must not be taken for one of 500 dollars.
  const remedy = links.every(({ step }) => step.derived)
    ? "Correct what is listed, and call again."
    : "Correct what is listed, and call again. The arguments were converted before this check, so it may speak of other names or units: keep to those of your own schema.";
  const explanations = issues.slice(0, MOST_ISSUES).map((issue) => {
    const path = pathAsSent(validCall, links, pathOf(issue, validCall.args));
    const text = printable(clip(String(issue.message), LONGEST_MESSAGE));
    return { path, message: path.length === 0 ? text : `${nameOf(path)}: ${text}`, remedy };
  });
  return mismatch(validCall.from, explanations);
}

/** Libraries differ in whether an index is a number or text, so the value decides. */
function pathOf({ path = [] }: Issue, args: Json): Path {
  // ArkType's path is a subclass of Array that `map` cannot copy.
  return [...path].reduce<Path>((parent, segment) => {
    const key = String(typeof segment === "object" ? segment.key : segment);
    const isIndex = Array.isArray(valueAt(args, parent)) && /^\d+$/.test(key);
    return [...parent, isIndex ? Number(key) : key];
  }, []);
}

/** The caller's name for a place or, if its version has none, for the nearest place that holds it. */
function pathAsSent(validCall: ValidCall, links: Link[], place: Path): Path {
  if (links.length === 0 || place.length === 0) return place;
  const path = links.reduceRight((at, { declared }) => follow(at, declared.back), place);
  const there = links.reduce((at, { declared }) => follow(at, declared.forward), path);
  const isKnown = samePath(there, place) && callerKnows(validCall, path);
  return isKnown ? path : pathAsSent(validCall, links, place.slice(0, -1));
}

function callerKnows({ from, sent }: ValidCall, path: Path): boolean {
  if (valueAt(sent, path) !== undefined) return true;
  const { shape } = from.prepared;
  return shape.at(path.slice(0, -1), sent, new Matcher(shape.root)).names.has(String(path.at(-1)));
}
