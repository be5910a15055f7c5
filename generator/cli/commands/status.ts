import { mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { ToolpinError } from "../../../runtime/core/toolpin-error.js";
import { inspect } from "../../../runtime/operations/fleet/index.js";
import { loadFleetProject, withStore } from "../../commands/fleet/open.js";
import { statusText } from "../../commands/fleet/text.js";
import { writeFiles } from "../../support/files.js";
import { recoverEdits } from "../../support/journal.js";
import { newCommand, report, type CommonOptions, type Report } from "../report.js";
import {
  addEvidenceOptions,
  evidenceOptions,
  storeOption,
  type EvidenceFlags,
} from "../store-options.js";

type Options = CommonOptions & EvidenceFlags & { store?: string; html?: string };

export const command = addEvidenceOptions(
  newCommand("status", "show who uses each version, and what blocks its retirement")
    .addOption(storeOption())
    .option("--html <file>", "also write a dashboard, as one self-contained page"),
).action((options: Options) => report(options, () => status(options)));

async function status(options: Options): Promise<Report> {
  const root = process.cwd();
  // The page replaces whatever is at that path, which by a slip could be the store itself.
  if (options.html !== undefined && !/\.html?$/i.test(options.html)) {
    throw new ToolpinError("invalid_options", "Give --html a file name that ends in .html.");
  }
  const inspection = await withStore(options.store, { create: false }, async (store) =>
    inspect(await loadFleetProject(root), store, evidenceOptions(options)),
  );
  let text = statusText(inspection.status);
  if (options.html !== undefined) {
    const { renderDashboard } = await import("../../commands/fleet/dashboard.js");
    // The project's own folder may be read-only, so the journal goes beside the page.
    const folder = dirname(options.html);
    mkdirSync(folder, { recursive: true });
    recoverEdits(folder);
    writeFiles(folder, new Map([[basename(options.html), renderDashboard(inspection)]]));
    text += `\n\nWrote ${options.html}.`;
  }
  return { exitCode: 0, text, json: { ok: true, ...inspection.status } };
}
