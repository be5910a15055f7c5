import { sunset } from "../../../runtime/operations/fleet/index.js";
import { loadFleetProject, withStore } from "../../commands/fleet/open.js";
import { sunsetText } from "../../commands/fleet/text.js";
import { newCommand, report, showProgress, type CommonOptions, type Report } from "../report.js";
import {
  addEvidenceOptions,
  currentUser,
  evidenceOptions,
  storeOption,
  type EvidenceFlags,
} from "../store-options.js";

type Options = CommonOptions & EvidenceFlags & { store?: string; apply?: boolean; by?: string };

export const command = addEvidenceOptions(
  newCommand("sunset", "move idle versions one step towards deletion, on evidence")
    .addOption(storeOption())
    .option("--apply", "make the moves; without it they are only shown")
    .option("--by <name>", "who to record (default: sunset, with your user name)"),
).action((options: Options) => report(options, () => advance(options)));

async function advance(options: Options): Promise<Report> {
  const { apply, by = `sunset (${currentUser()})` } = options;
  const outcome = await withStore(options.store, { create: false }, async (store) => {
    const catalog = await loadFleetProject(process.cwd());
    showProgress("Weighing the evidence. A move waits for the next report of each process.");
    return sunset({ catalog, store, apply, by, ...evidenceOptions(options) });
  });
  return { exitCode: 0, text: sunsetText(outcome), json: { ok: true, ...outcome } };
}
