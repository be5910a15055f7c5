import { InvalidArgumentError, Option, type Command } from "commander";
import { SCHEMES, type Scheme } from "../../../runtime/core/catalog.js";
import { plural } from "../../../runtime/core/text.js";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import { replay, type ReplayReport } from "../../commands/replay/replay.js";
import { replayText, SAVED_WARNING } from "../replay-report.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";

type Pins = Record<string, number>;

type Options = CommonOptions & {
  agent?: string;
  pin?: Pins;
  scheme?: Scheme;
  strict?: boolean;
  lenient?: boolean;
  allowInvalid?: boolean;
  maxFailures: number;
  save?: boolean;
  upgrade?: boolean;
  out?: string;
};

export const command: Command = newCommand(
  "replay",
  "check recorded calls against their own version, then up the chain",
)
  .argument("<file...>", "JSON Lines of calls, or conversations in a provider's shape")
  .option("--agent <name>", "calls that name no version were made under this agent's pins")
  .option("--pin <tool@version>", "or under this version (repeatable)", addPin)
  .addOption(
    new Option("--scheme <scheme>", "what names mean, if not as in the project").choices(SCHEMES),
  )
  .option("--strict", "the calls were made in a provider's strict mode")
  .option("--lenient", "allow the repairs of lenient: true")
  .option("--allow-invalid", "exit 0 in spite of calls that were already invalid")
  .option("--max-failures <count>", "how many failures of each kind to list", parseCount, 1000)
  .option("--save", "keep a few calls of distinct shapes as fixtures")
  .option("--upgrade", "rewrite the file into the newest versions")
  .option("--out <file>", "where --upgrade writes")
  .action((files: string[], options: Options) => report(options, () => run(files, options)));

async function run(files: string[], options: Options): Promise<Report> {
  const { agent, pin, scheme, strict, lenient, save, upgrade = false, out } = options;
  if (upgrade !== (out !== undefined) || out === "" || (upgrade && files.length > 1)) {
    const message = "To upgrade, give one file: toolpin replay <file> --upgrade --out <new file>.";
    throw new ToolpinError("invalid_options", message);
  }
  const found = await replay(process.cwd(), files, {
    agent,
    pins: pin,
    scheme,
    strict,
    lenient,
    save,
    out,
    mostListed: options.maxFailures,
    onProgress: (calls) => showProgress(`Replayed ${plural(calls, "call")}`),
  });
  const exitCode = exitCodeOf(found, upgrade || options.allowInvalid === true);
  const warnings = found.saved?.length ? [SAVED_WARNING] : [];
  return { exitCode, text: replayText(found), json: { ok: exitCode === 0, ...found, warnings } };
}

function exitCodeOf(found: ReplayReport, allowsInvalid: boolean): Report["exitCode"] {
  if (found.empty_files.length > 0) return 2;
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
