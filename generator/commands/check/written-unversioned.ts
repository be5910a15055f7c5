import { tokensOf } from "../../adapters/fingerprint.js";

/**
 * What the text of a tool.ts lists as `unversioned`, without running it. Empty if it has no such
 * key, and `undefined` if the list is not written out as numbers.
 */
export function writtenUnversioned(source: string): number[] | undefined {
  const code = tokensOf(source)
    .filter((token) => !/^\/[/*]/.test(token))
    .map((token) => token.replace(/^(["'])(?:(unversioned)\1$|.*)/, (_, __, key) => key ?? '""'))
    .join(" ");
  const list = /[{,] unversioned : \[([\d, ]*)\] (?:as const )?[,}]/.exec(code)?.[1];
  if (list !== undefined) return list.match(/\d+/g)?.map(Number) ?? [];
  return /[{,] unversioned [:,}]/.test(code) ? undefined : [];
}
