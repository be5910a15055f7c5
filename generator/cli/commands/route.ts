import { Option } from "commander";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import { fleetProject, withStore } from "../../commands/fleet/open.js";
import { findTarget, parseRow, parseTarget, route } from "../../commands/fleet/route.js";
import { routeText } from "../../commands/fleet/text.js";
import { loadProject } from "../../load/project.js";
import { newCommand, problemsReport, report, type CommonOptions, type Report } from "../report.js";
import { currentUser, storeOption } from "../store-options.js";

type Options = CommonOptions & {
  store?: string;
  status?: string;
  kill?: string;
  revive?: boolean;
  sunsetAt?: string;
  migrationUrl?: string;
  handler?: string;
  share?: string;
  reset?: boolean;
  create?: boolean;
  by?: string;
};

export const command = newCommand("route", "change a version's routing row in every process")
  .argument("<tool@version>", "one version, or a range such as search_docs@1-2")
  .addOption(storeOption())
  .option("--status <status>", "shadow, active, deprecated, retired, rejecting or deleted")
  .addOption(
    new Option("--kill <kind>", "refuse its calls: temporary or permanent").conflicts("revive"),
  )
  .option("--revive", "lift a kill")
  .option("--sunset-at <date>", "refuse its calls from this date on, or none")
  .option("--migration-url <url>", "a page to name in refusals, or none")
  .option("--handler <handler>", "own to send its calls to versionHandlers, or none")
  .option("--share <percent>", "offer it to this percentage of new runs, 0 to 100, or none")
  .option("--reset", "drop the store's row, so that the committed table applies")
  .option("--create", "make the SQLite file, if no process has made it yet")
  .option("--by <name>", "who to record (default: your user name)")
  .action((target: string, options: Options) => report(options, () => change(target, options)));

async function change(text: string, options: Options): Promise<Report> {
  const { reset = false, create = false, by = currentUser() } = options;
  const orNull = (value?: string): unknown => (value?.toLowerCase() === "none" ? null : value);
  const row = parseRow({
    status: options.status,
    killed: options.revive ? null : options.kill,
    sunset_at: orNull(options.sunsetAt),
    migration_url: orNull(options.migrationUrl),
    handler: orNull(options.handler),
    share: /^\d+(\.\d+)?$/.test(options.share ?? "")
      ? Number(options.share)
      : orNull(options.share),
  });
  if (Object.keys(row).length === 0 && !reset) {
    const message =
      "Say what to change: --status, --kill, --revive, --share, --sunset-at or --reset.";
    throw new ToolpinError("invalid_options", message);
  }

  // A kill cannot wait for some other tool's definition to be mended.
  const { name } = parseTarget(text);
  const loaded = await loadProject(process.cwd());
  const isLoaded = loaded.project.tools.some((tool) => tool.name === name);
  if (!isLoaded && loaded.problems.length > 0) return problemsReport(loaded.problems);

  const project = fleetProject(loaded.project);
  const request = { ...findTarget(project, text), row, reset, by };
  const outcome = await withStore(options.store, { create }, (store) =>
    route(project, store, request),
  );
  return { exitCode: 0, text: routeText(name, outcome), json: { ok: true, ...outcome } };
}
