// Finds the example calls in a text, and which tool each belongs to.
import { readBracketed, readIndented, type Arguments, type Key } from "./keys.js";
import type { Mention } from "./mentions.js";
import { lineBefore, matchAt, textAfter } from "./text.js";

export type Example = {
  mention: Mention;
  keys: Key[];
  /** The keys only follow the name, so they may as well be its settings or its result. */
  isLoose: boolean;
};

const ARGUMENTS_KEY =
  /(?<![\w-])(?:arguments|args|input|parameters|params|tool_input|action_input|Action Input)\\?["']?[ \t]{0,8}[:=][ \t]{0,8}/g;
const NAME_KEY = /\b(?:name|tool|tool_?name|function|action)\\?["']?[ \t]?[:=][ \t]{0,8}\\?["']?/i;
const ENDS_IN_NAME_KEY = new RegExp(`${NAME_KEY.source}$`, "i");
/** The end of an object or of a paragraph, or the next item of a YAML list. */
const BOUNDARY = /[{}]|[\n\f] *(?:[\n\f]|-[ -]|```)/;
const OBJECT = /\s{0,80}(?:\\?["']|JSON\.stringify\()?\{/y;
const LINE_END = /[ \t]{0,80}(?:#[^\n\f]{0,200})?[\n\f]/y;
/** What may stand between a name and its arguments: `` `search` with: ``, or `"search", `. */
const LEAD_IN =
  /^[\\"'`*]{0,4}(?: tool)?,?(?: (?:with|using|like this|like so|as follows|for example))?(?: (?:the |these )?(?:arguments|parameters|input))?(?<colon>:)?(?<gap>\s*(?<fence>(?:\\?`){3}\w*)?\s*)(?:\\?`)?/;

/** How many examples may lie within one another. Each is read anew, so this keeps time linear. */
const MOST_NESTED = 4;

export function findExamples(text: string, mentions: Mention[]): Example[] {
  const keyed = findKeyedExamples(text, mentions);
  const taken = new Set(keyed.map(({ mention }) => mention));
  const readOnce = nestingGuard();
  const following = mentions.flatMap((mention): Example[] => {
    if (taken.has(mention)) return [];
    const isCall = text[mention.end] === "(";
    const found = readOnce(mention.end, () =>
      isCall ? readBracketed(text, mention.end) : readFollowing(text, mention),
    );
    if (found === undefined) return [];
    // `text.search(q)` is more likely a method than a tool.
    return [{ mention, keys: found.keys, isLoose: !isCall || mention.hasPrefix }];
  });
  return [...keyed, ...following];
}

/** `{ "name": "search", "arguments": { ... } }` and its YAML, with the keys in either order. */
function findKeyedExamples(text: string, mentions: Mention[]): Example[] {
  const named = mentions.filter(({ start }) => ENDS_IN_NAME_KEY.test(lineBefore(text, start)));
  const examples: Example[] = [];
  const readOnce = nestingGuard();
  for (const { 0: key, index } of text.matchAll(ARGUMENTS_KEY)) {
    const found = readOnce(index, () => readValue(text, index, index + key.length));
    if (found === undefined || isSchema(found.keys)) continue;
    const earlier = named[firstFrom(named, index) - 1];
    const later = named[firstFrom(named, found.end)];
    const mention =
      earlier && areSiblings(text, earlier.end, index, 0)
        ? earlier
        : later && !followsName(text, index) && areSiblings(text, found.end, later.start, 1)
          ? later
          : undefined;
    if (mention !== undefined) examples.push({ mention, keys: found.keys, isLoose: false });
  }
  return examples;
}

/** Whether two places are in one object, with just `names` keys that name a tool between them. */
function areSiblings(text: string, from: number, to: number, names: number): boolean {
  const between = textAfter(text, from).slice(0, to - from);
  const isNear = between.length === to - from;
  return isNear && !BOUNDARY.test(between) && between.split(NAME_KEY).length === names + 1;
}

/** Whether the arguments at `offset` already have a name before them, which is another tool's. */
function followsName(text: string, offset: number): boolean {
  const before = text.slice(Math.max(0, offset - 200), offset);
  return NAME_KEY.test(before.split(BOUNDARY).at(-1) ?? "");
}

/** A tool's definition has `parameters` too. */
function isSchema(keys: Key[]): boolean {
  return ["type", "properties"].every((word) => keys.some(({ name }) => name === word));
}

function readValue(text: string, key: number, value: number): Arguments | undefined {
  const object = matchAt(OBJECT, text, value);
  if (object !== null) return readBracketed(text, value + object[0].length - 1);
  return matchAt(LINE_END, text, value)
    ? readIndented(text, value, indentAt(text, key))
    : undefined;
}

function readFollowing(text: string, { start, end }: Mention): Arguments | undefined {
  const lead = LEAD_IN.exec(textAfter(text, end));
  const { colon, gap = "", fence } = lead?.groups ?? {};
  const next = end + (lead?.[0].length ?? 0);
  if (text[next] === "{") return readBracketed(text, next);
  if (colon === undefined || !/[\n\f]/.test(gap)) return undefined;
  if (fence === undefined) return readIndented(text, end, indentAt(text, start));
  return readIndented(text, text.indexOf(fence, end), -1);
}

function indentAt(text: string, offset: number): number {
  return lineBefore(text, offset).search(/[^ \t-]|$/);
}

/** The index of the first mention that starts at `offset` or later. */
function firstFrom(mentions: Mention[], offset: number): number {
  let [low, high] = [0, mentions.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((mentions[middle]?.start ?? offset) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

type Read = () => Arguments | undefined;

/** Reads at rising offsets, except where `MOST_NESTED` earlier readings have been. */
function nestingGuard(): (offset: number, read: Read) => Arguments | undefined {
  let ends: number[] = [];
  return (offset, read) => {
    ends = ends.filter((end) => end > offset);
    const found = ends.length < MOST_NESTED ? read() : undefined;
    if (found !== undefined) ends.push(found.end);
    return found;
  };
}
