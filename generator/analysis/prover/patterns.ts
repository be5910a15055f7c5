// Decides whether some patterns imply another, by running their automata side by side.
import { visitRegExpAST, type AST } from "@eslint-community/regexpp";
import { compilePattern } from "../../../runtime/schema/primitives.js";
import {
  automatonOf,
  characterTest,
  closure,
  parsePattern,
  type Automaton,
  type State,
} from "./automaton.js";
import { distinct, type Bounds } from "./shape.js";

/** `counterexample` is the shortest text that shows otherwise, where the search got that far. */
type Implication = { proved: boolean; counterexample?: string };

const MOST_MOVES = 20_000;

/** The code points beyond ASCII at which `\s`, `.`, the surrogates or the astral planes begin or end. */
const EDGES = [
  0x80, 0xa0, 0x1680, 0x2000, 0x200a, 0x2028, 0x2029, 0x202f, 0x205f, 0x3000, 0xd800, 0xdfff,
  0xfeff, 0x10000,
];
const READABLE = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_. !";
/** For property escapes such as `\p{Script=Han}`. */
const SCRIPTS = "éαяאعक中あア한😀";

const answers = new Map<string, Implication>();

/** Whether every text of the given length that matches all of `given` matches `wanted`. */
export function implies(given: string[], length: Bounds, wanted: string): Implication {
  const question = JSON.stringify([given, length, wanted]);
  const answer = answers.get(question) ?? decide(given, length, wanted);
  answers.set(question, answer);
  return answer;
}

function decide(given: string[], { least, most }: Bounds, wanted: string): Implication {
  const goal = automatonOf(wanted);
  if (goal === undefined) return { proved: false };
  // A given pattern with no automaton is left out, which is sound: it only weakens the premise.
  const usable = (patterns: string[]): Automaton[] =>
    patterns
      .flatMap((pattern) => automatonOf(pattern) ?? [])
      .filter(({ unicode }) => unicode === goal.unicode);
  const known = usable(given);
  const alphabet = alphabetOf([...given, wanted], wanted);
  const whateverLength = search(known, goal, alphabet);
  const found = Array.from(whateverLength.counterexample ?? "").length;
  if (whateverLength.counterexample === undefined || (found >= least && found <= most))
    return whateverLength;
  return search([...known, ...usable([lengthPattern(least, most)])], goal, alphabet);
}

/** False only if the pattern cannot match. It takes linear time, where RegExp may backtrack for ever. */
export function mayMatch(pattern: string, text: string): boolean {
  const automaton = automatonOf(pattern);
  if (automaton === undefined) return true;
  const characters = automaton.unicode ? Array.from(text) : text.split("");
  const last = characters.reduce(
    (states, character, index) =>
      advance(closure(states, { start: index === 0, end: false }), character),
    [automaton.start],
  );
  return closure(last, { start: text === "", end: true }).includes(automaton.end);
}

export function lengthPattern(least: number, most: number): string {
  return `^[^]{${least},${most === Infinity ? "" : Math.max(least, most)}}$`;
}

/** One character from each class of characters that the patterns tell apart, under the flags of `main`. */
export function alphabetOf(patterns: string[], main: string): string[] {
  const { flags, unicode } = compilePattern(main);
  const named = [...EDGES];
  const tests: RegExp[] = [];
  for (const pattern of patterns.filter((one) => compilePattern(one).flags === flags)) {
    const add = (node: AST.Character | AST.CharacterSet | AST.CharacterClass): void => {
      if (node.type === "Character") named.push(node.value);
      if (!node.parent.type.startsWith("CharacterClass")) tests.push(characterTest(node, flags));
    };
    visitRegExpAST(parsePattern(pattern), {
      onCharacterEnter: add,
      onCharacterSetEnter: add,
      onCharacterClassEnter: add,
    });
  }
  const last = unicode ? 0x10ffff : 0xffff;
  const points = [
    ...Array.from({ length: 128 }, (_, index) => (index + 32) % 128),
    ...named.flatMap((point) => [point, point + 1, point - 1]),
    ...Array.from(SCRIPTS, (character) => character.codePointAt(0) ?? 0),
  ];
  const characters = points
    .filter((point) => point >= 0 && point <= last)
    .map((point) => String.fromCodePoint(point));
  const classes = new Map<string, string>();
  for (const character of distinct([...Array.from(READABLE), ...characters])) {
    const signature = tests.map((test) => Number(test.test(character))).join("");
    if (!classes.has(signature)) classes.set(signature, character);
  }
  return [...classes.values()];
}

function search(known: Automaton[], goal: Automaton, alphabet: string[]): Implication {
  const automata = [goal, ...known];
  const queue = [{ text: "", positions: automata.map(({ start }) => [start]) }];
  const seen = new Set<string>();
  let moves = 0;
  for (const { text, positions } of queue) {
    const start = text === "";
    const [reachesGoal, ...reachesKnown] = automata.map(({ end }, index) =>
      closure(positions[index] ?? [], { start, end: true }).includes(end),
    );
    if (!reachesGoal && reachesKnown.every(Boolean)) return { proved: false, counterexample: text };
    const ready = positions.map((states) => closure(states, { start, end: false }));
    for (const character of alphabet) {
      moves += 1;
      if (moves > MOST_MOVES) return { proved: false };
      const moved = ready.map((states) => advance(states, character));
      const key = moved.map((states) => states.map(({ id }) => id).join()).join("/");
      if (!seen.has(key)) queue.push({ text: text + character, positions: moved });
      seen.add(key);
    }
  }
  return { proved: true };
}

function advance(states: State[], character: string): State[] {
  const moved = states.flatMap(({ takes, next }) => (takes?.test(character) ? next : []));
  return distinct(moved).toSorted((a, b) => a.id - b.id);
}
