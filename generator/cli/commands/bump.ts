import type { Command } from "commander";
import type { Bump } from "../../commands/bump/bump.js";
import { newCommand, report, type CommonOptions } from "../report.js";

type Options = CommonOptions & { discard?: boolean };

export const command: Command = newCommand(
  "bump",
  "move an edit of a published version into a new version",
)
  .argument("[tool]", "bump only this tool; with no edit pending, start its next version")
  .option("--discard", "also undo edits that no new version takes")
  .action((tool: string | undefined, options: Options) =>
    report(options, async () => {
      // Imported late, so that `toolpin --help` does not wait for ts-morph.
      const { bump } = await import("../../commands/bump/bump.js");
      const outcome = await bump(process.cwd(), { tool, discard: options.discard });
      return { exitCode: 0, text: describe(outcome), json: { ok: true, ...outcome } };
    }),
  );

function describe({ restored, minted, notes }: Bump): string {
  const remarks = notes.map(({ tool, message }) => `${tool}: ${message}`);
  if (restored.length + minted.length === 0)
    return (
      remarks.join("\n") ||
      "No published version is edited. To start a tool's next version, run toolpin bump <tool>."
    );
  const tools = new Set([...restored, ...minted].map(({ tool }) => tool));
  const lines = [...tools].flatMap((name) => {
    const versions = restored
      .filter(({ tool }) => tool === name)
      .map(({ version }) => `v${version}`);
    return [
      ...(versions.length > 0 ? [`Restored ${name} ${versions.join(", ")} as published.`] : []),
      ...minted
        .filter(({ tool }) => tool === name)
        .map(({ version, edited, file }) =>
          edited
            ? `Your edit is now ${name} v${version}, in ${file}.`
            : `Started ${name} v${version} as a copy of v${version - 1}, in ${file}.`,
        ),
    ];
  });
  const next = minted.some(({ edited }) => !edited) ? "Edit it, then run" : "Run";
  return [...lines, ...remarks, `${next} npx toolpin gen.`].join("\n");
}
