import type { Command } from "commander";
import { describeNameChange, nameChangeAdvice } from "../../analysis/diff/listed-name.js";
import { publish, type Publication } from "../../commands/publish/publish.js";
import { newCommand, report, showProgress, type CommonOptions } from "../report.js";

type Options = CommonOptions & { updateFixtures?: boolean };

export const command: Command = newCommand(
  "publish",
  "freeze drafts, so that they can never change",
)
  .argument("[tool]", "publish only this tool's drafts")
  .option("--update-fixtures", "also record anew what the adapters make of the fixtures")
  .action((tool: string | undefined, options: Options) =>
    report(options, async () => {
      const publication = await publish(process.cwd(), {
        tool,
        updateFixtures: options.updateFixtures,
        onProgress: (done, total) => showProgress(`Publishing tool ${done} of ${total}`),
      });
      return { exitCode: 0, text: describe(publication), json: { ok: true, ...publication } };
    }),
  );

function describe({ published, updated, listed_names }: Publication): string {
  const lines = [
    ...published.map(
      ({ tool, version, impact }) => `Published ${tool}@${version}${impact ? ` (${impact})` : ""}.`,
    ),
    ...updated.map(({ tool, version, change }) => `Updated ${tool}@${version}: ${change}.`),
  ];
  if (lines.length === 0) return "Nothing to publish.";
  const renamed = listed_names.map((change) => describeNameChange(change));
  const advice = renamed.length > 0 ? [nameChangeAdvice()] : [];
  return [...lines, ...renamed, ...advice, "Commit published/, with the generated code."].join(
    "\n",
  );
}
