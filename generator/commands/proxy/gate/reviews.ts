// What all of a proxy's connections share: the verdicts on each list, and a front for each outcome.
import type { Catalog } from "../../../../runtime/core/catalog.js";
import { clip, printable } from "../../../../runtime/core/text.js";
import { Front, type FrontOptions } from "./front.js";
import { judgeUpstream, type Verdict } from "./verdict.js";

const LISTS_KEPT = 8;
const CHANGES_SHOWN = 5;

export type ReviewOptions = FrontOptions & {
  /** Hears what an operator should know, a line at a time. */
  log?: ((line: string) => void) | undefined;
  /** The command that the log names for reviewing a change. */
  reviewCommand?: string | undefined;
};

export class Reviews {
  readonly #verdicts = new Map<string, Map<string, Verdict>>();
  readonly #fronts = new Map<string, Front>();
  #logged = new Map<string, string>();

  constructor(
    readonly catalog: Catalog,
    private readonly options: ReviewOptions,
  ) {}

  /** The front for an upstream with this list. The caller lowers its `users` when it is done. */
  take(listed: readonly unknown[]): Front {
    const reach = [...this.#judge(listed)].flatMap(([tool, verdict]): [string, number][] =>
      verdict.kind === "served" ? [[tool, verdict.version]] : [],
    );
    const key = JSON.stringify(reach);
    const front = this.#fronts.get(key) ?? this.#open(key, reach);
    front.users += 1;
    return front;
  }

  async close(): Promise<void> {
    const fronts = [...this.#fronts.values()];
    this.#fronts.clear();
    await Promise.all(fronts.map(({ toolbox }) => toolbox.close()));
  }

  /** A front outlives its last user, since a stateless server connects anew for each request. */
  #open(key: string, reach: [string, number][]): Front {
    for (const [other, { users, toolbox }] of this.#fronts) {
      if (users > 0) continue;
      this.#fronts.delete(other);
      void toolbox.close();
    }
    const front = new Front(this.catalog, new Map(reach), this.options);
    this.#fronts.set(key, front);
    return front;
  }

  #judge(listed: readonly unknown[]): Map<string, Verdict> {
    const text = JSON.stringify(listed);
    const verdicts = this.#verdicts.get(text) ?? judgeUpstream(this.catalog.tools, listed);
    if (this.#verdicts.size >= LISTS_KEPT) this.#verdicts.clear();
    this.#verdicts.set(text, verdicts);
    this.#logNews(verdicts);
    return verdicts;
  }

  #logNews(verdicts: Map<string, Verdict>): void {
    const lines = new Map<string, string>();
    for (const [tool, verdict] of verdicts) {
      const line = this.#describe(tool, verdict);
      const before = this.#logged.get(tool);
      if (line !== undefined) lines.set(tool, line);
      if (line === before || (line === undefined && verdict.kind === "gone")) continue;
      this.options.log?.(printable(`${clip(tool, 200)}: ${line ?? "served as published again."}`));
    }
    this.#logged = lines;
  }

  /** Undefined where all is as published. */
  #describe(name: string, verdict: Verdict): string | undefined {
    const { reviewCommand = "toolpin diff" } = this.options;
    const review = `Review it with ${reviewCommand}, then import and publish it.`;
    if (verdict.kind === "gone") return undefined;
    if (verdict.kind === "unreviewed")
      return `not shown, since the project has not published it. ${review}`;
    const more = verdict.changes.length - CHANGES_SHOWN;
    const changes = [
      ...verdict.changes.slice(0, CHANGES_SHOWN).map((change) => clip(change, 300)),
      ...(more > 0 ? [`(${more} more.)`] : []),
    ].join(" ");
    if (verdict.kind === "refused") return `refused. ${changes} ${review}`;
    const { version } = verdict;
    if (changes !== "")
      return `changed upstream, but still takes v${version}'s calls, and is shown as v${version}. ${changes} ${review}`;
    const versions = this.catalog.tools.find((tool) => tool.name === name)?.versions ?? [];
    return versions.some((entry) => entry.version > version)
      ? `the server has v${version}, so later versions are not served.`
      : undefined;
  }
}
