// A JSON Schema pattern has no flags, so their meaning is written into the pattern itself.
import { RegExpParser, visitRegExpAST, type AST } from "@eslint-community/regexpp";
import type { Notes } from "./library.js";
import type { SchemaFault } from "./non-json.js";

type Expression = { source: string; flags: string };
type Atom = AST.Character | AST.CharacterClass | AST.CharacterSet;

const LINE_BREAKS = String.raw`\n\r\u2028\u2029`;

/** A pattern that matches the same texts as the expression. Where there is none, it is refused. */
export function patternFor(expression: Expression, at: SchemaFault["at"], notes: Notes): string {
  const pattern = withoutFlags(expression);
  if (pattern !== undefined) return pattern;
  notes.refuse(
    at,
    `A JSON Schema pattern has no flags, and /${expression.source}/${expression.flags} cannot be written without them.`,
    "Write it without flags, or test it in a refinement.",
  );
  return expression.source;
}

function withoutFlags({ source, flags }: Expression): string | undefined {
  if (flags.includes("v")) return undefined;
  if (!/[imsy]/.test(flags)) return source;
  const unicode = flags.includes("u");
  const edits: { node: AST.Node; text: string | undefined }[] = [];
  const onAtom = (node: Atom): void => {
    if (node.parent.type.startsWith("CharacterClass")) return;
    if (node.raw === ".") edits.push({ node, text: flags.includes("s") ? "[\\s\\S]" : "." });
    else if (flags.includes("i")) edits.push({ node, text: inEitherCase(node, unicode) });
  };
  visitRegExpAST(new RegExpParser().parsePattern(source, 0, source.length, { unicode }), {
    onCharacterEnter: onAtom,
    onCharacterClassEnter: onAtom,
    onCharacterSetEnter: onAtom,
    onAssertionEnter(node) {
      if (!flags.includes("m")) return;
      if (node.kind === "start") edits.push({ node, text: `(?<![^${LINE_BREAKS}])` });
      if (node.kind === "end") edits.push({ node, text: `(?![^${LINE_BREAKS}])` });
    },
    onBackreferenceEnter(node) {
      if (flags.includes("i")) edits.push({ node, text: undefined });
    },
  });
  let pattern = "";
  let end = 0;
  for (const { node, text } of edits) {
    if (text === undefined) return undefined;
    pattern += source.slice(end, node.start) + text;
    end = node.end;
  }
  pattern += source.slice(end);
  return flags.includes("y") ? `^(?:${pattern})` : pattern;
}

/** Asks the engine which letters the `i` flag adds to what `atom` matches, or takes from it. */
function inEitherCase(atom: Atom, unicode: boolean): string | undefined {
  const matched = (flags: string): Set<string> =>
    new Set(casedLetters(unicode).match(new RegExp(atom.raw, `g${flags}${unicode ? "u" : ""}`)));
  const [plain, folded] = [matched(""), matched("i")];
  const gained = [...folded].filter((letter) => !plain.has(letter));
  const lost = [...plain].filter((letter) => !folded.has(letter));
  if (gained.length + lost.length === 0) return atom.raw;
  const negated = atom.type === "CharacterClass" && atom.negate;
  if ((negated ? gained : lost).length > 0) return undefined;
  const members = atom.type === "CharacterClass" ? atom.raw.slice(negated ? 2 : 1, -1) : atom.raw;
  const added = asRanges(negated ? lost : gained);
  return `[${negated ? "^" : ""}${added}${members.replace(/^-/, "\\-")}]`;
}

function asRanges(letters: string[]): string {
  const runs: string[][] = [];
  for (const letter of letters) {
    const run = runs.at(-1);
    if (run?.at(-1)?.codePointAt(0) === Number(letter.codePointAt(0)) - 1) run.push(letter);
    else runs.push([letter]);
  }
  return runs.map((run) => (run.length > 2 ? `${run[0]}-${run.at(-1)}` : run.join(""))).join("");
}

let cased: string | undefined;

/** Without the `u` flag, an expression folds no letter beyond the first plane. */
function casedLetters(unicode: boolean): string {
  cased ??= Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code))
    .filter((letter) => /\p{Changes_When_Casemapped}/u.test(letter))
    .join("");
  return unicode ? cased : cased.replace(/[\u{10000}-\u{1ffff}]/gu, "");
}
