// Finds the words in a text that are spelt like one of the project's tools, as any host writes them.
import type { Meaning, ToolNames } from "./names.js";

export type Mention = {
  name: string;
  meaning: Meaning;
  /** Where the name itself starts. */
  offset: number;
  /** The whole word, with its server. */
  start: number;
  end: number;
  /** Its prefix can only be a host's name for this server. */
  hasServer: boolean;
  /** It follows some prefix, such as `github.` or `text.`. */
  hasPrefix: boolean;
};

/** Only Latin letters continue a word, since Chinese and Japanese put no space around a name. */
const WORD = /[\p{Script=Latin}\d_.:/\\@-]+/gu;

/** No host's name for a tool is longer. */
const LONGEST_WORD = 400;

/** Prefixes that say that a tool follows, and not whose it is. */
const NEUTRAL_PREFIX = /^(?:functions|tools?|default_api)[.:]$/;

/** With no `servers`, a name counts under any server. */
export function findMentions(text: string, names: ToolNames, servers: string[]): Mention[] {
  function read(word: string, start: number): Mention | undefined {
    const cuts = [...word.matchAll(/__|[.:/]/g)].map((cut) => cut.index + cut[0].length);
    for (const cut of [0, ...cuts]) {
      const name = word.slice(cut).replaceAll("\\_", "_");
      const meaning = names.meaningOf(name);
      if (meaning === undefined) continue;
      const prefix = word.slice(0, cut);
      const server = prefix.replace(/^mcp__|^@|(?:__|[.:/])$/g, "");
      const isOurs = servers.includes(server) || NEUTRAL_PREFIX.test(prefix);
      const isPath = prefix.includes("/") && /^[./]|\/./.test(prefix);
      if (cut > 0 && !isOurs && (servers.length > 0 || isPath)) return undefined;
      const hasServer = cut > 0 && (isOurs || word.startsWith("mcp__"));
      const end = start + word.length;
      return { name, meaning, offset: start + cut, start, end, hasServer, hasPrefix: cut > 0 };
    }
    return undefined;
  }

  /** Without the punctuation of a sentence, or Markdown's emphasis. */
  function readTrimmed(word: string, start: number): Mention | undefined {
    const bare = word.replace(/[.:\\-]+$/, "");
    const [, mark = "", inner = bare] = /^(_{1,2}|\.{3}|-{2})(.+?)_*$/.exec(bare) ?? [];
    return read(bare, start) ?? (mark === "" ? undefined : read(inner, start + mark.length));
  }

  /** `get_issue/list_issues` is two names, and not a server and its tool. */
  function readAlternatives(word: string, start: number): Mention[] | undefined {
    const parts = [...word.matchAll(/[^/]+/g)];
    const found = parts.flatMap((part) => readTrimmed(part[0], start + part.index) ?? []);
    return found.length > 1 && found.length === parts.length ? found : undefined;
  }

  const mentions: Mention[] = [];
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (word.length > LONGEST_WORD || word.includes("://")) continue;
    const alternatives = word.includes("/") ? readAlternatives(word, index) : undefined;
    mentions.push(...(alternatives ?? [readTrimmed(word, index) ?? []].flat()));
  }
  return mentions;
}
