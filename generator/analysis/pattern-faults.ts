// Patterns that compile, yet mean something other than their author thinks, or can stall the process.
import { createContext, Script } from "node:vm";
import { visitRegExpAST, type AST } from "@eslint-community/regexpp";
import { compilePattern } from "../../runtime/schema/primitives.js";
import { characterTest, parsePattern } from "./prover/automaton.js";
import { alphabetOf } from "./prover/patterns.js";
import { distinct } from "./prover/shape.js";

/** Syntax that Python, Go, Rust or Java gives a meaning, and that JavaScript reads as plain characters. */
export function foreignSyntaxIn(pattern: string): string | undefined {
  // Under the u flag, all of it is a syntax error.
  if (compilePattern(pattern).unicode) return undefined;
  const found: string[] = [];
  visitRegExpAST(parsePattern(pattern), {
    onCharacterEnter({ raw, value, start, parent }) {
      const isPlainLetter = /^\\[a-z]$/i.test(raw) && raw.codePointAt(1) === value;
      // A POSIX class or an intersection of classes; outside a class, a count with no lower bound.
      const syntax = parent.type === "CharacterClass" ? /^(\[:\^?[a-z]+:\]|&&\[)/ : /^\{,\d+\}/;
      const token = isPlainLetter ? raw : syntax.exec(pattern.slice(start))?.[0];
      if (token !== undefined) found.push(token);
    },
  });
  return found[0];
}

/** A match that runs this long is stopped, and counts as a blow-up. */
const STALL_MS = 1000;

/** A text is tried at each of these lengths and then at the longest allowed, while it stays slow. */
const LENGTHS = [40, 1000, 16_000, 128_000];
/** At 16,000 characters a linear match takes about 0.1 ms, and a quadratic one about 100 ms. */
const LINEAR = { length: 16_000, ms: 2 };
/** Up to this length, each character of the ending matters, so endings are single characters. */
const SHORT = 100;
const MOST_EXAMPLES = 12;
const MOST_PROBES = 400;
/** Many texts may each be slow and none stall. The search then ends after this much matching. */
const SEARCH_MS = 5000;

/** A text of any length: `prefix`, then `pump` repeated, then an ending that may make the match fail. */
type Probe = { prefix: string; pump: string };

/**
 * A text of at most `longest` characters on which RegExp was seen to run for a second. Texts are
 * made by repeating what each loop of the pattern takes. Finding none does not prove it safe.
 */
export function findStallingText(pattern: string, longest: number): string | undefined {
  const regExp = compilePattern(pattern);
  const alphabet = alphabetOf([pattern], pattern);
  const endings = ["", ...(longest <= SHORT ? alphabet : [`\n${alphabet.join("")}`])];
  const lengths = [...LENGTHS.filter((length) => length < longest), longest];
  let spent = 0;
  for (const { prefix, pump } of probesOf(pattern, alphabet).slice(0, MOST_PROBES)) {
    for (const ending of endings) {
      for (const length of lengths) {
        const count = Math.floor((length - prefix.length - ending.length) / pump.length);
        if (count < 1) continue;
        const text = prefix + pump.repeat(count) + ending;
        const ms = timeMatch(regExp, text);
        if (ms === Infinity) return text;
        spent += ms;
        if (spent > SEARCH_MS) return undefined;
        if (length >= LINEAR.length && ms / length < LINEAR.ms / LINEAR.length) break;
      }
    }
  }
  return undefined;
}

function probesOf(pattern: string, alphabet: string[]): Probe[] {
  const { flags } = compilePattern(pattern);
  const probes = new Map<string, Probe>();

  /** A few texts that `node` matches, a short one first. On the way, adds the probes of its loops. */
  function examples(node: AST.Pattern | AST.Element, before: string, sinceLoop: string): string[] {
    if (node.type === "Quantifier") {
      const once = examples(node.element, before, sinceLoop);
      // What leads up to a loop may be taken by an earlier one too, as "key=" is in ^.*key=.*;$.
      const pumps = node.max > 1 ? [...once, sinceLoop, sinceLoop + (once[0] ?? "")] : [];
      for (const pump of pumps.filter((text) => text !== ""))
        probes.set(JSON.stringify([before, pump]), { prefix: before, pump });
      const least = (text: string): string => text.repeat(Math.min(node.min, SHORT)).slice(0, 1000);
      return distinct([...once.map(least), ...(node.min === 0 ? once : [])]);
    }
    if ("alternatives" in node) {
      const texts = node.alternatives.map((one) => sequence(one, before, sinceLoop));
      const firsts = texts.flatMap((options) => options.slice(0, 1));
      return node.type === "Assertion"
        ? [""]
        : distinct([...firsts, ...texts.flat()]).slice(0, MOST_EXAMPLES);
    }
    if (node.type === "Assertion" || node.type === "Backreference") return [""];
    const test = characterTest(node, flags);
    return alphabet.filter((character) => test.test(character)).slice(0, MOST_EXAMPLES);
  }

  function sequence({ elements }: AST.Alternative, before: string, sinceLoop: string): string[] {
    let texts = [""];
    let lead = sinceLoop;
    for (const element of elements) {
      const [heads, tails] = [texts, examples(element, before + (texts[0] ?? ""), lead)];
      texts = Array.from(
        { length: Math.max(heads.length, tails.length) },
        (_, index) => (heads[index % heads.length] ?? "") + (tails[index % tails.length] ?? ""),
      );
      lead =
        element.type === "Quantifier" && element.max === Infinity ? "" : lead + (tails[0] ?? "");
    }
    return texts;
  }

  examples(parsePattern(pattern), "", "");
  return [...probes.values()];
}

let sandbox: { context: object; script: Script } | undefined;

/** In milliseconds, or `Infinity` if it stalled. A script's timeout is the one way to stop a match. */
function timeMatch(regExp: RegExp, text: string): number {
  sandbox ??= { context: createContext(), script: new Script("match()") };
  let ms = Infinity;
  const match = (): void => {
    const start = performance.now();
    regExp.test(text);
    ms = performance.now() - start;
  };
  try {
    sandbox.script.runInContext(Object.assign(sandbox.context, { match }), { timeout: STALL_MS });
  } catch (error) {
    // RegExp gives up at once where its stack overflows, which stalls nothing.
    if (error instanceof RangeError) return 0;
  }
  return ms;
}
