// What the proxy does with each tool, given the list that the upstream server has now.
import type { Contract, ToolEntry, VersionEntry } from "../../../../runtime/core/catalog.js";
import { isRecord } from "../../../../runtime/core/json.js";
import { groupBy } from "../../../../runtime/core/lists.js";
import { scanToolList, type ListedTool } from "../../import/tool-list.js";
import { contractHash } from "../../../support/hash.js";
import { messageOf } from "../../../support/problem.js";
import { compareWithUpstream, loosenedHints, newlyNeedsTask } from "./breaks.js";
import { declaresLaterField } from "./later-fields.js";

/** `changes` holds one sentence for each difference. */
export type Verdict =
  /** Calls go up to `version`, which the upstream has or, if there are `changes`, is proved to accept. */
  | { kind: "served"; version: number; changes: string[] }
  | { kind: "refused"; changes: string[] }
  /** The upstream lacks the tool, and so does the project's list: it is replaced or removed. */
  | { kind: "gone" }
  /** The project has published no such tool, so it is not shown. */
  | { kind: "unreviewed" };

/** A verdict for each tool of the project or of `listed`, the `tools` of every page of a list. */
export function judgeUpstream(
  tools: readonly ToolEntry[],
  listed: readonly unknown[],
): Map<string, Verdict> {
  const byName = groupBy(listed, nameOf);
  const verdicts = new Map<string, Verdict>();
  for (const tool of tools) verdicts.set(tool.name, judgeTool(tool, byName.get(tool.name) ?? []));
  for (const name of byName.keys()) {
    if (name !== undefined && !verdicts.has(name)) verdicts.set(name, { kind: "unreviewed" });
  }
  return verdicts;
}

export function nameOf(entry: unknown): string | undefined {
  return isRecord(entry) && typeof entry.name === "string" ? entry.name : undefined;
}

function judgeTool(tool: ToolEntry, entries: unknown[]): Verdict {
  const { versions, replacedBy, removed } = tool;
  if (removed !== undefined) return { kind: "gone" };
  if (versions.length === 0) return { kind: entries.length === 0 ? "gone" : "unreviewed" };
  if (entries.length === 0)
    return replacedBy ? { kind: "gone" } : refused(["The server has no such tool."]);
  try {
    // One tool at a time, so that a fault in one entry refuses no other.
    const { tools, problems } = scanToolList({ tools: entries }, tool.name);
    const [upstream] = tools;
    if (upstream === undefined || problems.length > 0)
      return refused(problems.map(({ message }) => message));
    return judgeListed(tool, upstream);
  } catch (error) {
    return refused([`It could not be compared: ${messageOf(error)}`]);
  }
}

function judgeListed(tool: ToolEntry, upstream: ListedTool): Verdict {
  const hash = contractHash(upstream.contract);
  const same = tool.versions.findLast((entry) => contractHash(asListed(entry)) === hash);
  const verdict: Verdict = same
    ? { kind: "served", version: same.version, changes: [] }
    : judgeChanged(tool.versions, upstream.contract);
  if (verdict.kind !== "served") return verdict;
  const isOlderRelease = same !== undefined && same !== tool.versions.at(-1);
  const faults = [
    ...loosenedHints(tool.annotations, upstream.annotations, isOlderRelease),
    ...newlyNeedsTask(tool.execution, upstream.execution),
  ];
  return faults.length === 0 ? verdict : refused(faults);
}

/** The newest version whose calls the upstream takes. A refusal is worded against the newest of all. */
function judgeChanged(versions: VersionEntry[], upstream: Contract): Verdict {
  let refusal: Verdict | undefined;
  for (const [index, entry] of [...versions.entries()].toReversed()) {
    const { breaks, others } = compareWithUpstream(asListed(entry), upstream);
    if (breaks.length > 0) {
      refusal ??= refused(breaks);
      continue;
    }
    // An upstream with a later version's field has broken that version, and has not gone back to this one.
    if (declaresLaterField(upstream, entry, versions.slice(index + 1))) break;
    const rival = versions
      .slice(0, versions.slice(0, index).findLastIndex(changesMeaning) + 1)
      .findLast((older) => compareWithUpstream(asListed(older), upstream).breaks.length === 0);
    if (rival === undefined) return { kind: "served", version: entry.version, changes: others };
    const both = `v${rival.version} and v${entry.version}`;
    return refused([...others, `It fits both ${both}, whose values mean different things.`]);
  }
  return refusal ?? refused([]);
}

function changesMeaning({ next }: VersionEntry): boolean {
  return Boolean(next?.changesMeaning || next?.converts?.length || next?.output?.converts?.length);
}

/** Aliases and shown examples are toolpin's own additions, which no upstream lists. */
function asListed({ compiled }: VersionEntry): Contract {
  const { aliases: _, examples: __, ...contract }: Contract = JSON.parse(compiled.contract);
  return contract;
}

function refused(changes: string[]): Verdict {
  return { kind: "refused", changes };
}
