import { InvalidArgumentError, Option, type Command } from "commander";
import { FORMATS, SCHEMES } from "../../../runtime/core/catalog.js";
import { groupBy } from "../../../runtime/core/lists.js";
import { firstFew, grouped, plural } from "../../../runtime/core/text.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import type { DraftReport } from "../../commands/replay/drafts.js";
import { replay, type ReplayOptions, type ReplayReport } from "../../commands/replay/replay.js";
import type { Failure, FailureKind } from "../../commands/replay/tally.js";
import { section, table } from "../../support/table.js";
import { CASES_WARNING, casesLines } from "../cases-report.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";

type Pins = Record<string, number>;

type Options = CommonOptions &
  ReplayOptions & { pin?: Pins; allowInvalid?: boolean; upgrade?: boolean };

export const command: Command = newCommand(
  "replay",
  "check recorded calls against their own version, then up the chain",
)
  .argument(
    "<file...>",
    "JSON Lines of calls, or conversations in a provider's or a framework's shape",
  )
  .option("--agent <name>", "calls that name no version were made under this agent's pins")
  .option("--pin <tool@version>", "or under this version (repeatable)", addPin)
  .addOption(
    new Option("--scheme <scheme>", "what names mean, if not as in the project").choices(SCHEMES),
  )
  .option("--strict", "the calls were made in a provider's strict mode")
  .option("--renderer <number>", "in strict mode, the renderer that listed the tools", parseCount)
  .addOption(
    new Option(
      "--format <format>",
      "in strict mode, whose calls the { name, arguments } ones are",
    ).choices(FORMATS),
  )
  .option(
    "--strip-prefix <prefix>",
    "what a client put before the tools' names, such as mcp__desk__ (repeatable)",
    (prefix: string, earlier: string[] | undefined) => [...(earlier ?? []), prefix],
  )
  .option("--lenient", "allow the repairs of lenient: true")
  .option("--allow-invalid", "exit 0 in spite of calls that were already invalid")
  .option("--max-failures <count>", "how many failures of each kind to list", parseCount, 1000)
  .option("--save", "keep a few calls of distinct shapes as fixtures")
  .option("--upgrade", "rewrite the file into the newest versions")
  .option("--out <file>", "where --upgrade writes")
  .option("--cases <file>", "cut the conversations into cases for eval, in this new file")
  .action((files: string[], options: Options) => report(options, () => run(files, options)));

async function run(files: string[], options: Options): Promise<Report> {
  const { upgrade = false, out, cases } = options;
  if (upgrade !== (out !== undefined) || out === "" || (upgrade && files.length > 1)) {
    const message = "To upgrade, give one file: toolpin replay <file> --upgrade --out <new file>.";
    throw new ToolpinError("invalid_options", message);
  }
  if (cases === "" || (upgrade && cases !== undefined)) {
    const message = "To cut cases, leave out --upgrade: toolpin replay <file> --cases <new file>.";
    throw new ToolpinError("invalid_options", message);
  }
  const found = await replay(process.cwd(), files, {
    ...options,
    pins: options.pin,
    onProgress: (calls) => showProgress(`Replayed ${plural(calls, "call")}`),
  });
  const exitCode = exitCodeOf(
    found,
    upgrade || cases !== undefined || options.allowInvalid === true,
  );
  const warnings = [
    ...(found.saved?.length ? [SAVED_WARNING] : []),
    ...(found.cases?.written ? [CASES_WARNING] : []),
  ];
  return { exitCode, text: replayText(found), json: { ok: exitCode === 0, ...found, warnings } };
}

function exitCodeOf(found: ReplayReport, allowsInvalid: boolean): Report["exitCode"] {
  if (found.empty_files.length > 0) return 2;
  if (found.cases?.written === 0) return 1;
  const { invalid, ...others } = found.failure_counts;
  const hasFindings = Object.values(others).some(Boolean) || (invalid > 0 && !allowsInvalid);
  // With no valid call at all, a wrong pin or the wrong project is likelier than a pass.
  return hasFindings || found.versions.every(({ ok }) => ok === 0) ? 1 : 0;
}

function addPin(text: string, pins: Pins = {}): Pins {
  const [, tool, version] = /^(.+)@v?(\d+)$/i.exec(text) ?? [];
  if (tool === undefined) throw new InvalidArgumentError("Write it like search_docs@2.");
  if (Object.hasOwn(pins, tool)) throw new InvalidArgumentError(`${tool} is pinned already.`);
  return { ...pins, [tool]: Number(version) };
}

function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

const MOST_NAMED = 10;

const HEADINGS: [FailureKind, string][] = [
  ["broken", "Valid when made, but broken by an adapter"],
  ["refused", "Valid when made, but refused on the way up"],
  ["result", "Left as they were, because of their results"],
  ["invalid", "Already invalid when made"],
  ["unknown_version", "Of no known version (see --agent and --pin)"],
  ["unreadable", "Unreadable"],
];

function replayText(report: ReplayReport): string {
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
    ...(report.cases ? casesLines(report.cases) : []),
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

const SAVED_WARNING =
  "Warning: these calls will be committed. Only password and writeOnly fields were replaced: read them first, and take out other secrets and personal data.";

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
        `${file}: no calls were found. Give JSON Lines of { "name", "arguments" }, or conversations in one of these formats: ${FORMATS.join(", ")}.`,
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
