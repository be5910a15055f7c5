// Whether a word that is spelt like a tool is used as one. `search` is English too, and a merged
// tool's name often lives on as a value: `method: "get_workflow"`.
import { visitFields } from "../../../../runtime/schema/view/index.js";
import type { Mention } from "./mentions.js";
import type { ToolNames } from "./names.js";
import { lineBefore, textAfter, textBefore } from "./text.js";
import type { ToolList } from "./tool-lists.js";

/** For each field and value that is spelt like a tool, the words which show that it is meant. */
export type Namesakes = Map<string, Set<string>>;

export function findNamesakes(names: ToolNames): Namesakes {
  const namesakes: Namesakes = new Map();
  for (const { name, version } of names.listed) {
    const add = (word: unknown, field?: unknown): void => {
      if (typeof word !== "string" || names.meaningOf(word)?.fault === undefined) return;
      const signs = namesakes.get(word) ?? new Set();
      namesakes.set(word, signs.add(name).add(typeof field === "string" ? field : name));
    };
    for (const schema of [version.input, version.output ?? {}]) {
      visitFields(schema, (node, path) => {
        add(path.at(-1));
        const field = path.findLast((key) => typeof key === "string");
        for (const value of node.enum ?? [node.const]) add(value, field);
      });
    }
  }
  return namesakes;
}

const TOOL_KEY = /\b(?:tool|tool_?name|function|invoke name)\\?["']?[ \t]?[:=][ \t]?\\?["']?$/i;
const NOT_A_TOOL = /^\\?["'`*]{0,3} (?:param(?:eter)?|argument|field|property|key|value)s?\b/;

/** `list` is the list of tools that the word stands in, if any. */
export function isUsedAsTool(
  text: string,
  mention: Mention,
  list: ToolList | undefined,
  namesakes: Namesakes,
): boolean {
  const { name, start, end, hasServer, hasPrefix } = mention;
  if (hasServer) return true;
  const [before, after] = [lineBefore(text, start), textAfter(text, end)];
  if (list !== undefined && isItem(before, after, list)) return true;
  if (TOOL_KEY.test(before) && /^(?:\\?["']| {0,8}(?:[\n\f]|$))/.test(after)) return true;
  if (/^\\?["'`*]{1,3} tool\b/.test(after)) return true;
  if (/\bthe $/i.test(before) && /^ tool\b/.test(after)) return true;
  if (NOT_A_TOOL.test(after)) return false;

  const isCall = /^\((?!e?s\))/.test(after) && !/\b(?:function|def|await) $|\.$/.test(before);
  const followsVerb = /\b(?:call|invoke|use) [\\"'`*]{0,2}$/i.test(before);
  const isCode = before.endsWith("`") && /^\\?`/.test(after);
  const signs = namesakes.get(name);
  if (signs !== undefined && !isCall) {
    const nearby = `${textBefore(text, start)} ${after}`.split(/[^\w-]+/);
    if (!followsVerb || nearby.some((word) => signs.has(word))) return false;
  }
  if (!couldBeProse(name)) return true;
  if (hasPrefix) return followsVerb;
  return isCall || isCode || (followsVerb && name.includes("-"));
}

/** `search` and `follow-up` could be, and `get_issue`, `getIssue` and `get-issue-comments` not. */
function couldBeProse(name: string): boolean {
  return /^(?:[A-Z]?[a-z]+(?:-[a-z]+)?|[A-Z]+)$/.test(name);
}

function isItem(before: string, after: string, { isSpaced }: ToolList): boolean {
  if (isSpaced) return !before.includes("#") && before.lastIndexOf("(") <= before.lastIndexOf(")");
  const opens = /(?:^|[[,:=*+-]) *["'*\\]{0,2}$/.test(before);
  return opens && /^["'*\\]{0,2} {0,8}(?:[,:\]#\n\f–—]|- |$)/.test(after);
}
