// An alias begins with its rename, and lasts until a breaking step or until it is withdrawn.
import type { Contract, Rename } from "../../runtime/core/catalog.js";
import type { Change, Impact } from "../../runtime/core/changes.js";
import { sameJson } from "../../runtime/core/json.js";
import { formatPath, parsePath } from "../../runtime/core/path.js";
import { modernise } from "../../runtime/schema/modernise.js";
import { schemasAt } from "../adapters/shapes.js";
import { compareContracts } from "../analysis/diff/compare.js";
import {
  isTombstone,
  type PublishedEntry,
  type PublishedVersion,
} from "../project/published-file.js";
import type { Problem } from "../support/problem.js";

export type AliasedStep = {
  changes: readonly Change[];
  impact?: Impact;
  withdrawn?: readonly string[];
};

/** The old name sits beside the new one, even where their parent was renamed in the same step. */
export function aliasesBegunBy(changes: readonly Change[] = []): Rename[] {
  return changes.flatMap((change): Rename[] => {
    if (change.kind !== "renamed" || !change.alias || change.side !== "input") return [];
    const [from, to] = [parsePath(change.from), parsePath(change.to)];
    if (from === undefined || to === undefined) return [];
    return [{ from: formatPath([...to.slice(0, -1), ...from.slice(-1)]), to: formatPath(to) }];
  });
}

function withAliases({ aliases: _aliases, ...contract }: Contract, aliases: Rename[]): Contract {
  const distinct = new Map(aliases.map((alias) => [JSON.stringify([alias.from, alias.to]), alias]));
  return aliases.length === 0 ? contract : { ...contract, aliases: [...distinct.values()] };
}

export function draftContract(
  written: Contract,
  previous: Contract | undefined,
  { changes, impact, withdrawn = [] }: AliasedStep,
): Contract {
  const begun = aliasesBegunBy(changes);
  const alone = withAliases(written, begun);
  if (previous?.aliases === undefined || impact === "breaking") return alone;
  const input = modernise(written.input);
  const has = (path: string): boolean => schemasAt(input, parsePath(path) ?? [], input).length > 0;
  const canLast = ({ from, to }: Rename): boolean =>
    !withdrawn.includes(from) && has(to) && !has(from);
  // To end one alias is a breaking step, and so ends them all.
  if (!previous.aliases.every(canLast)) return alone;
  const lasting = withAliases(written, [...previous.aliases, ...begun]);
  return compareContracts(previous, lasting, changes).impact === "breaking" ? alone : lasting;
}

/** What tool.ts says of a published version. The aliases that it took over are in its file alone. */
export function republishedContract(
  written: Contract,
  { naming, step, contract }: PublishedVersion,
  { changes, withdrawn = [] }: AliasedStep,
): Contract {
  const begun = aliasesBegunBy(step?.changes);
  const inherited = (naming === undefined ? [] : (contract.aliases ?? [])).filter(
    (alias) => !begun.some((one) => sameJson(one, alias)),
  );
  const declared = aliasesBegunBy(changes);
  const aliases = [...inherited, ...declared].filter(({ from }) => !withdrawn.includes(from));
  return withAliases(written, aliases);
}

/** A name may stay once its alias has ended, unless it would end a new alias as soon as that is published. */
export function findWithdrawalProblems(
  file: string,
  number: number,
  { changes, withdrawn = [] }: AliasedStep,
  history: readonly PublishedEntry[],
  previous: Contract | undefined,
): Problem[] {
  const known = [
    ...(previous?.aliases ?? []),
    ...history.flatMap((entry) => [
      ...aliasesBegunBy(entry.step?.changes),
      ...(isTombstone(entry) ? [] : (entry.contract.aliases ?? [])),
    ]),
  ].map(({ from }) => from);
  return withdrawn.flatMap((name, index): Problem[] => {
    const isBegun = aliasesBegunBy(changes).some(({ from }) => from === name);
    if (!isBegun && known.includes(name)) return [];
    return [
      {
        code: "alias-invalid",
        file,
        at: ["versions", number, "withdrawnAliases", index],
        message: `${JSON.stringify(name)} ${isBegun ? "is both made an alias and withdrawn" : "is not an alias of an earlier version"}.`,
        remedy: "Remove it, or give the older name of an aliased field.",
      },
    ];
  });
}
