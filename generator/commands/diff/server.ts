// A running server against the project, judged as the proxy judges it.
import { compareText } from "../../../runtime/core/json.js";
import { printable } from "../../../runtime/core/text.js";
import { code } from "../../analysis/diff/markdown.js";
import { judgeUpstream, type Verdict } from "../proxy/gate/verdict.js";
import { loadPublished } from "../proxy/published.js";
import type { ServerAddress } from "../import/server.js";
import { readServer } from "./diff.js";

export type ToolVerdict = {
  name: string;
  verdict: Exclude<Verdict["kind"], "gone">;
  /** The published version in which the server is called. */
  version?: number;
  changes: string[];
};

const WORST_FIRST = ["refused", "unreviewed", "served"] as const;

/** Sorted by name. Drafts do not count, since the proxy never serves one. */
export async function judgeServer(
  root: string,
  address: ServerAddress,
  seconds: number,
): Promise<ToolVerdict[]> {
  const catalog = await loadPublished(root);
  const { value } = await readServer(root, address, seconds);
  return [...judgeUpstream(catalog.tools, value)]
    .flatMap(([name, { kind, ...rest }]): ToolVerdict[] =>
      kind === "gone" ? [] : [{ name, verdict: kind, changes: [], ...rest }],
    )
    .toSorted((a, b) => compareText(a.name, b.name));
}

export function verdictsText(verdicts: ToolVerdict[]): string {
  const sections = worstFirst(verdicts).map((tool) =>
    [titleOf(tool, printable), ...tool.changes.map((change) => `  ${printable(change)}`)].join(
      "\n",
    ),
  );
  return [...sections, summaryOf(verdicts)].join("\n\n");
}

export function verdictsMarkdown(verdicts: ToolVerdict[]): string {
  const sections = worstFirst(verdicts).map((tool) =>
    [`### ${titleOf(tool, code)}\n`, ...tool.changes.map((change) => `- ${code(change)}`)]
      .join("\n")
      .trimEnd(),
  );
  return ["## Tool changes", summaryOf(verdicts), ...sections].join("\n\n");
}

function worstFirst(verdicts: ToolVerdict[]): ToolVerdict[] {
  return WORST_FIRST.flatMap((kind) => verdicts.filter(({ verdict }) => verdict === kind));
}

function titleOf({ name, verdict, version }: ToolVerdict, quote: (name: string) => string): string {
  if (verdict === "served") return `${quote(name)}: served as v${version}`;
  if (verdict === "refused") return `${quote(name)}: refused`;
  return `${quote(name)}: unreviewed, so not shown until it is imported and published`;
}

function summaryOf(verdicts: ToolVerdict[]): string {
  const counts = WORST_FIRST.map(
    (kind) => `${verdicts.filter(({ verdict }) => verdict === kind).length} ${kind}`,
  );
  return `${counts.join(", ")}.`;
}
