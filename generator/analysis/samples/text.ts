import { visitRegExpAST, type AST } from "@eslint-community/regexpp";
import RandExp from "randexp";
import { textLength } from "../../../runtime/schema/primitives.js";
import { parsePattern } from "../prover/automaton.js";
import { implies, mayMatch } from "../prover/patterns.js";
import { patternsOf, sizeOf, type Shape } from "../prover/shape.js";

/** No sample or witness holds longer text. */
const LONGEST_TEXT = 100_000;

const twoDigits = (value: number): string => String(value).padStart(2, "0");
const date = (count: number): string =>
  `2024-${twoDigits(1 + (Math.floor(count / 28) % 12))}-${twoDigits(1 + (count % 28))}`;
const time = (count: number): string => `09:${twoDigits(count % 60)}:00Z`;
const address = (count: number): string => `https://example.com/${count + 1}`;

/** A different valid value for each count. Hosts and addresses are those kept for documentation. */
const FORMATS = new Map<string | undefined, (count: number) => string>([
  ["date", date],
  ["time", time],
  ["iso-time", time],
  ["date-time", (count) => `${date(count)}T${time(0)}`],
  ["iso-date-time", (count) => `${date(count)}T${time(0)}`],
  ["duration", (count) => `P${count + 1}D`],
  ["uri", address],
  ["url", address],
  ["uri-reference", address],
  ["uri-template", address],
  ["email", (count) => `user${count + 1}@example.com`],
  ["hostname", (count) => `host${count + 1}.example.com`],
  ["ipv4", (count) => `192.0.2.${1 + (count % 254)}`],
  ["ipv6", (count) => `2001:db8::${(count + 1).toString(16)}`],
  ["uuid", (count) => `00000000-0000-4000-8000-${String(count + 1).padStart(12, "0")}`],
  ["json-pointer", (count) => `/${count + 1}`],
  ["json-pointer-uri-fragment", (count) => `#/${count + 1}`],
  ["relative-json-pointer", (count) => `0/${count + 1}`],
  ["byte", (count) => btoa(`sample ${count + 1}`)],
]);

/** Valid in a format, yet refused by many patterns that stand for it. */
const ODD_FORMS = [
  "00000000-0000-0000-0000-000000000001",
  "2024-01-01T09:00:00+01:00",
  "a=b@example.com",
  "urn:example:a",
];
const ODD_TEXTS = ["", "a", "A", "1", " ", "a b", "a-b", "a.b", "a/b", "!", "é", "a\nb"];

/** Even a pattern that backtracks badly gets through text of this length. */
const HARMLESS_LENGTH = 16;

/** Strings to try for a shape, the most telling first. The caller keeps those that fit. */
export function* textCandidates(
  shape: Shape,
  label: string,
  count: number,
  lengths: number[],
): Generator<string> {
  for (const text of guesses(shape, label, count, lengths)) {
    const isSafe = (pattern: string): boolean => mayMatch(pattern, text);
    if (text.length <= HARMLESS_LENGTH || patternsOf(shape).every(isSafe)) yield text;
  }
}

function* guesses(
  shape: Shape,
  label: string,
  count: number,
  lengths: number[],
): Generator<string> {
  const { least, most } = sizeOf(shape);
  if (least > LONGEST_TEXT) return;
  const sized = (text: string, filler = "x"): string => {
    const kept = Array.from(text)
      .slice(Math.max(0, textLength(text) - most))
      .join("");
    return kept + filler.repeat(Math.max(0, least - textLength(kept)));
  };
  const write = shape.parts
    .map(({ format }) => FORMATS.get(format))
    .find((known) => known !== undefined);
  const patterns = patternsOf(shape);
  if (write !== undefined) {
    for (let offset = 0; offset < 4; offset += 1) yield write(count + offset);
    yield sized(write(count));
    yield "x".repeat(Math.max(0, least - write(count).length)) + write(count);
    yield* ODD_FORMS;
  }
  // Cutting a name short could make it equal to another, so then it ends in its count.
  yield sized(textLength(label) > most ? `${label}${count.toString(36)}` : label);
  for (const pattern of patterns) {
    for (const text of matching(pattern, count, least))
      yield* [text, sized(text, Array.from(text).at(-1))];
  }
  // No text matches `[]`, so the counterexample is the shortest text that fits every pattern.
  const shortest =
    patterns.length === 0 ? undefined : implies(patterns, { least, most }, "[]").counterexample;
  if (shortest !== undefined) yield shortest;
  for (const text of ODD_TEXTS) yield sized(text);
  for (const length of lengths) if (length >= 0 && length <= LONGEST_TEXT) yield "x".repeat(length);
  for (let offset = 2; offset < 6; offset += 1) yield sized(`${label}${count + offset}`);
}

/** randexp knows no property escape, look-behind or named group. Stand-ins do, as each result is checked. */
function simplified(pattern: string): string {
  const groups: AST.Node[] = [];
  const edits: [{ start: number; end: number }, string][] = [];
  visitRegExpAST(parsePattern(pattern), {
    onCapturingGroupEnter(group) {
      groups.push(group);
      edits.push([{ start: group.start, end: group.alternatives[0]?.start ?? group.end }, "("]);
    },
    onAssertionEnter: (node) => node.kind === "lookbehind" && edits.push([node, ""]),
    onBackreferenceEnter(node) {
      if (!node.ambiguous) edits.push([node, `\\${groups.indexOf(node.resolved) + 1}`]);
    },
    onCharacterSetEnter(node) {
      if (node.kind !== "property" || node.negate) return;
      const name = node.raw.slice("\\p{".length, -1);
      edits.push([node, name.startsWith("N") ? "\\d" : name === "Lu" ? "A" : "a"]);
    },
  });
  let [text, done] = ["", 0];
  for (const [{ start, end }, standIn] of edits)
    if (start >= done) [text, done] = [text + pattern.slice(done, start) + standIn, end];
  return text + pattern.slice(done);
}

function* matching(pattern: string, seed: number, least: number): Generator<string> {
  let writer: RandExp;
  try {
    writer = new RandExp(simplified(pattern));
  } catch {
    return;
  }
  let state = seed + 1;
  let choices = 0;
  let span = 0;
  writer.randInt = (from, to): number => {
    choices += 1;
    if (choices > 4 * least + 5000 || from > LONGEST_TEXT)
      throw new RangeError("The pattern asks for too much text.");
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    // Only a repetition has so wide a range, and a short one reads better.
    return (
      from +
      Math.floor((state / 2 ** 32) * (1 + (to - from > 95 ? Math.min(span, to - from) : to - from)))
    );
  };
  for (let attempt = 0; attempt < 24; attempt += 1) {
    // Last come characters beyond ASCII, for a pattern that allows no others.
    if (attempt === 20) writer.defaultRange.add(0xa1, 0xd7ff);
    span = Math.min(least, 1000) + 3 + Math.floor(attempt / 3);
    writer.max = span;
    choices = 0;
    try {
      const text = writer.gen();
      if (text.length <= LONGEST_TEXT) yield text;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
}
