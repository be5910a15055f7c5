// A pattern as a nondeterministic automaton. regexpp parses it, and RegExp tests each character.
import { RegExpParser, type AST } from "@eslint-community/regexpp";
import { compilePattern } from "../../../runtime/schema/primitives.js";

/** A state moves on by a character that `takes` matches, or freely, or only at one end of the text. */
export type State = { id: number; next: State[]; takes?: RegExp; only?: "start" | "end" };

export type Automaton = { start: State; end: State; unicode: boolean };

const MOST_STATES = 3000;

export function parsePattern(pattern: string): AST.Pattern {
  const { unicode } = compilePattern(pattern);
  return new RegExpParser().parsePattern(pattern, 0, pattern.length, { unicode });
}

/**
 * Accepts the texts within which the pattern matches. There is none for a very large pattern, or for
 * one with look-around, a back-reference, a word boundary, a property escape or a flag modifier.
 */
export function automatonOf(pattern: string): Automaton | undefined {
  const { flags, unicode } = compilePattern(pattern);
  let count = 0;

  function state(fields: Omit<State, "id">): State {
    count += 1;
    if (count > MOST_STATES) throw new RangeError("The pattern is too large.");
    return { id: count, ...fields };
  }

  /** The first of the states that match `node` and then lead to `next`. */
  function build(node: AST.Pattern | AST.Element, next: State): State {
    if (isUnsupported(node)) throw new RangeError("The pattern has no automaton.");
    if (node.type === "Quantifier") return repeat(node, next);
    if (node.type === "Assertion")
      return state({ next: [next], only: node.kind === "start" ? "start" : "end" });
    if (!("alternatives" in node))
      return state({ next: [next], takes: characterTest(node, flags) });
    const sequence = ({ elements }: AST.Alternative): State =>
      elements.reduceRight((after, element) => build(element, after), next);
    return state({ next: node.alternatives.map(sequence) });
  }

  function repeat({ element, min, max }: AST.Quantifier, next: State): State {
    let first = state({ next: [next] });
    if (max === Infinity) first.next.push(build(element, first));
    else for (let i = min; i < max; i += 1) first = state({ next: [build(element, first), next] });
    for (let i = 0; i < min; i += 1) first = build(element, first);
    return first;
  }

  try {
    const end = state({ next: [] });
    const anywhere = parsePattern(`[^]*(?:${pattern})[^]*`);
    return { start: build(anywhere, end), end, unicode };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Tests one character against a literal, a class or an escape. */
export function characterTest({ raw }: AST.Node, flags: string): RegExp {
  // A lone backslash, as in `\c`, is a character that does not compile by itself.
  return new RegExp(`^${raw === "\\" ? "\\\\" : raw}$`, flags);
}

function isUnsupported(node: AST.Node): boolean {
  if (node.type === "CharacterClass") return node.elements.some(isUnsupported);
  if (node.type === "CharacterSet") return node.kind === "property";
  if (node.type === "Assertion") return node.kind !== "start" && node.kind !== "end";
  return node.type === "Backreference" || (node.type === "Group" && node.modifiers !== null);
}

/** The epsilon closure: the states that these lead to without taking a character. */
export function closure(states: State[], at: { start: boolean; end: boolean }): State[] {
  const reached = new Set(states);
  for (const { takes, only, next } of reached) {
    if (takes !== undefined || (only !== undefined && !at[only])) continue;
    for (const following of next) reached.add(following);
  }
  return [...reached];
}
