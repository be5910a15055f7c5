// What `replay` says to a person.
import { groupBy } from "../../runtime/core/lists.js";
import { firstFew, grouped, plural } from "../../runtime/core/text.js";
import type { DraftReport } from "../commands/replay/drafts.js";
import type { ReplayReport } from "../commands/replay/replay.js";
import type { Failure, FailureKind } from "../commands/replay/tally.js";
import { section, table } from "../support/table.js";

const MOST_NAMED = 10;

const HEADINGS: [FailureKind, string][] = [
  ["broken", "Valid when made, but broken by an adapter"],
  ["refused", "Valid when made, but refused on the way up"],
  ["result", "Left as they were, because of their results"],
  ["invalid", "Already invalid when made"],
  ["unknown_version", "Of no known version (see --agent and --pin)"],
  ["unreadable", "Unreadable"],
];

export function replayText(report: ReplayReport): string {
  const { versions, other_tools, drafts, failure_counts, failures } = report;
  const rows = versions.map(({ tool, schema_version, calls, ok, invalid, refused, broken }) => [
    `${tool}@${schema_version}`,
    ...[calls, ok, invalid, refused, broken].map(grouped),
  ]);
  const lines = [
    ...HEADINGS.flatMap(([kind, heading]) => {
      const listed = failures.filter((failure) => failure.kind === kind);
      const unlisted = failure_counts[kind] - listed.length;
      const more = unlisted > 0 ? [`And ${grouped(unlisted)} more; raise --max-failures.`] : [];
      return section(`${heading}:`, [...failureLines(listed), ...more]);
    }),
    "",
    ...(rows.length > 0
      ? table([["version", "calls", "ok", "invalid", "refused", "broken"], ...rows], 1)
      : []),
    ...section("Without its adapter, a draft:", drafts.flatMap(draftLines)),
    ...section(
      "Not checked, being calls to other tools:",
      other_tools.length > 0 ? [ranking(other_tools.map(({ name, calls }) => [name, calls]))] : [],
    ),
    ...savedLines(report),
    "",
    ...conclusion(report),
  ];
  return lines.join("\n").replaceAll("\n\n\n", "\n\n").trim();
}

/** Each place on its own line, for editors to link; a message that several share is said once. */
function failureLines(failures: Failure[]): string[] {
  const placeOf = ({ file, line, name }: Failure): string =>
    `${file}:${line}${name === undefined ? "" : `: ${name}`}`;
  const byMessage = groupBy(failures, ({ message }) => message);
  return [...byMessage].flatMap(([message, group]) => [...group.map(placeOf), `  ${message}`]);
}

function draftLines(draft: DraftReport): string[] {
  const { tool, schema_version, calls, refused, refused_share, ignored, fields } = draft;
  // Rounding must not turn a few into none, or nearly all into all.
  const percent = Math.min(Math.max(refused_share * 100, 0.1), 99.9);
  const share = refused === 0 || refused === calls ? refused_share * 100 : percent.toFixed(1);
  const ignores = ignored > 0 ? `, and ignore a field of ${grouped(ignored)}` : "";
  const named = fields.map(({ path, calls }): [string, number] => [path || "(the whole)", calls]);
  return [
    `${tool}@${schema_version} would refuse ${grouped(refused)} of ${plural(calls, "call")} (${share}%)${ignores}.`,
    ...(fields.length > 0 ? [`  At: ${ranking(named)}`] : []),
  ];
}

function ranking(entries: [string, number][]): string {
  const named = entries.map(([name, calls]) => `${name} (${grouped(calls)})`);
  return firstFew(named, MOST_NAMED).join(", ");
}

function savedLines({ saved }: ReplayReport): string[] {
  if (saved === undefined) return [];
  if (saved.length === 0) return ["", "No call was saved: none adds to the fixtures."];
  const files = saved.map(({ file, added }) => `${file}: ${plural(added, "call")}`);
  return [...section("Saved as fixtures:", files), SAVED_WARNING];
}

export const SAVED_WARNING =
  "Warning: these calls will be committed. Read them first, and take out secrets and personal data.";

function conclusion({
  calls,
  versions,
  empty_files,
  upgrade,
  failure_counts,
}: ReplayReport): string[] {
  const ok = versions.reduce((sum, row) => sum + row.ok, 0);
  const isAnyOurs = versions.length + failure_counts.unknown_version + failure_counts.invalid > 0;
  const outcome = isAnyOurs
    ? `${grouped(ok)} ${ok === 1 ? "reaches" : "reach"} the newest version`
    : "none is to a tool of this project, so nothing was checked";
  return [
    ...empty_files.map(
      (file) =>
        `${file}: no calls were found. Give JSON Lines of { "name", "arguments" }, or conversations in the shape of OpenAI, Anthropic, Gemini or Bedrock.`,
    ),
    ...(calls > 0 ? [`Read ${plural(calls, "call")}; ${outcome}.`] : []),
    ...(upgrade
      ? [`Wrote ${upgrade.out}, with ${plural(upgrade.upgraded, "call")} upgraded.`]
      : []),
    ...(upgrade?.failed
      ? [`Left ${plural(upgrade.failed, "call")} whose result is an error.`]
      : []),
  ];
}
