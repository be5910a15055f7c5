// A pattern as an automaton. Only its structure is read here: RegExp judges each character.
import { compilePattern } from "../../../runtime/schema/primitives.js";

/** A state moves on by a character that `takes` matches, or freely, or only at one end of the text. */
export type State = { id: number; next: State[]; takes?: RegExp; only?: "^" | "$" };

export type Automaton = { start: State; end: State; unicode: boolean };

/** Builds the states that lead to `next`. A repetition calls it many times. */
type Piece = (next: State) => State;

const MOST_STATES = 3000;
const ANY = /[^]/;
const ESCAPE = String.raw`\\(?:u\{[\da-fA-F]+\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[A-Za-z]|[^])`;
const TOKEN = new RegExp(
  String.raw`\[(?:\\[^]|[^\]\\])*\]|${ESCAPE}|\((?:\?:|\?<\w+>)?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|[^]`,
  "gu",
);
const QUANTIFIER = /^(?:([*+?])|\{(\d+)(?:(,)(\d*))?\})\??$/;

/** Look-around, back-references, word boundaries, property escapes and halves of a surrogate pair. */
const UNSUPPORTED = /\(\?(?!:|<\w+>)|\\(?:[\dbBkpP]|u[dD][89a-fA-F]|c(?![A-Za-z]))/;

/** Accepts the texts within which the pattern matches, or is `undefined` if that is out of reach. */
export function automatonOf(pattern: string): Automaton | undefined {
  const { flags, unicode } = compilePattern(pattern);
  if (UNSUPPORTED.test(pattern.replaceAll("\\\\", "__"))) return undefined;
  if (!unicode && /\\u\{|[\u{10000}-\u{10ffff}]/u.test(pattern)) return undefined;
  const tokens: string[] = pattern.match(TOKEN) ?? [];
  let count = 0;

  function state(fields: Omit<State, "id">): State {
    count += 1;
    if (count > MOST_STATES) throw new RangeError("The pattern is too large.");
    return { id: count, ...fields };
  }

  function alternatives(): Piece {
    const options: Piece[][] = [[]];
    for (let token = tokens.shift(); token !== undefined && token !== ")"; token = tokens.shift()) {
      if (token === "|") options.push([]);
      else options.at(-1)?.push(quantified(atom(token)));
    }
    return (next) =>
      state({
        next: options.map((pieces) => pieces.reduceRight((after, piece) => piece(after), next)),
      });
  }

  function atom(token: string): Piece {
    if (token.startsWith("(")) return alternatives();
    if (token === "^" || token === "$") return (next) => state({ next: [next], only: token });
    const takes = new RegExp(`^${token}$`, flags);
    return (next) => state({ next: [next], takes });
  }

  function quantified(piece: Piece): Piece {
    const [found, sign, from, comma, to] = QUANTIFIER.exec(tokens[0] ?? "") ?? [];
    if (found === undefined) return piece;
    tokens.shift();
    if (sign !== undefined)
      return repeated(piece, sign === "+" ? 1 : 0, sign === "?" ? 1 : Infinity);
    return repeated(
      piece,
      Number(from),
      to === "" ? Infinity : Number(comma === undefined ? from : to),
    );
  }

  function repeated(piece: Piece, least: number, most: number): Piece {
    return (next) => {
      let first = state({ next: [next] });
      if (most === Infinity) first.next.push(piece(first));
      else
        for (let done = least; done < most; done += 1)
          first = state({ next: [piece(first), next] });
      for (let done = 0; done < least; done += 1) first = piece(first);
      return first;
    };
  }

  try {
    const anything = repeated((next) => state({ next: [next], takes: ANY }), 0, Infinity);
    const end = state({ next: [] });
    return { start: anything(alternatives()(anything(end))), end, unicode };
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The states that can be reached from these without taking a character. */
export function settle(states: State[], at: { start: boolean; end: boolean }): State[] {
  const reached = new Set(states);
  for (const { takes, only, next } of reached) {
    if (takes !== undefined || (only === "^" && !at.start) || (only === "$" && !at.end)) continue;
    for (const following of next) reached.add(following);
  }
  return [...reached];
}
