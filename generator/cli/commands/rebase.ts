import type { Command } from "commander";
import type { Rebase } from "../../commands/rebase/rebase.js";
import { newCommand, problemsReport, report, type CommonOptions } from "../report.js";

type Options = CommonOptions & { resolved?: boolean };

export const command: Command = newCommand(
  "rebase",
  "during or after a git merge or rebase, renumber this branch's versions after the other's",
)
  .argument("<git-ref>", "the branch whose versions keep their numbers, such as origin/main")
  .option("--resolved", "where rebase refuses, take tool.ts as you have merged it by hand")
  .action((ref: string, options: Options) =>
    report(options, async () => {
      // Imported late, so that `toolpin --help` does not wait for ts-morph.
      const { rebase } = await import("../../commands/rebase/rebase.js");
      const { problems, ...done } = await rebase(process.cwd(), {
        ref,
        resolved: options.resolved,
      });
      const lines = describe(done);
      if (problems.length === 0) {
        const text = [...lines, "Regenerated. Review the result, git add it, and carry on."];
        return { exitCode: 0, text: text.join("\n"), json: { ok: true, ...done } };
      }
      const left = await problemsReport(problems);
      const again = `Mend what is listed, then run toolpin rebase ${ref}${options.resolved ? " --resolved" : ""} again.`;
      const text = [lines.join("\n"), left.text, again].join("\n\n");
      return { ...left, text, json: { ...left.json, ...done } };
    }),
  );

function describe({ renumbered, notes }: Omit<Rebase, "problems">): string[] {
  const lines = renumbered.map(({ tool, from, to, published }) => {
    const ours = `Your ${published ? "" : "draft "}${tool}@${from}`;
    return `${ours} ${from === to ? "now has" : `is now v${to}, with`} the other branch's edits.`;
  });
  return [...(lines.length > 0 ? lines : ["No version needs a new number."]), ...notes];
}
