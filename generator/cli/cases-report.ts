// What `replay --cases` says.
import { grouped, plural } from "../../runtime/core/text.js";
import type { CasesReport } from "../commands/replay/cases/cutter.js";
import type { Skip } from "../commands/replay/cases/turns.js";
import { section } from "../support/table.js";

export const CASES_WARNING =
  "Warning: the cases hold whole conversations, which eval sends to a model. Only the values of password and writeOnly fields were replaced: read them first, and take out other secrets and personal data.";

const SKIPS: [Skip, string][] = [
  ["parallel", "made several calls"],
  ["failed", "made a call whose result is an error"],
  ["invalid", "made an invalid call, or followed one and did not correct it"],
  ["other_tool", "called a tool that is not in this project"],
  ["not_upgradable", "made a call that does not reach the newest version"],
  ["unknown_version", "made or followed a call of no known version (see --agent and --pin)"],
  ["secret", "made or followed a call whose secret has no valid stand-in"],
  ["no_prompt", "had no user's message before"],
  ["not_text", "followed something other than text, such as an image or a provider's own tool"],
  ["incomplete", "ended early, or followed a gap in the recording, such as a missing result"],
  ["repeated", "repeated another case"],
  ["conflicting", "answered the same messages in different ways"],
];

export function casesLines({ out, written, no_call, skipped, left_out }: CasesReport): string[] {
  const { reasoning, invalid_calls } = left_out;
  const wrote = `Wrote ${out}, with ${plural(written, "case")}: ${grouped(written - no_call)} with a call, and ${grouped(no_call)} with none.`;
  return [
    ...section(
      "Turns that are not cases:",
      SKIPS.flatMap(([kind, why]) => (skipped[kind] ? `${grouped(skipped[kind])} ${why}` : [])),
    ),
    ...section("Left out of the messages:", [
      ...(reasoning > 0 ? [`${plural(reasoning, "part")} of reasoning`] : []),
      ...(invalid_calls > 0 ? [`${plural(invalid_calls, "invalid call")}, with any result`] : []),
    ]),
    "",
    ...(written > 0
      ? [wrote, CASES_WARNING]
      : [`No turn makes a case, so ${out} was not written.`]),
  ];
}
