import { Type } from "@sinclair/typebox";
import { backfilled, defineTool, renamed } from "toolpin";

const description = "Open a support ticket.";
const title = Type.String({ description: "The problem, in one line.", minLength: 1 });
const details = Type.String({ description: "What happened, and what was tried." });
const output = Type.Object({ id: Type.String({ description: "The new ticket's id." }) });

export default defineTool({
  name: "create_ticket",
  versions: {
    1: {
      description,
      input: Type.Object({ title, body: details }),
      output,
      examples: [{ title: "Printer is offline", body: "Third floor, since Monday." }],
    },
    2: {
      description,
      input: Type.Object({
        title,
        details,
        priority: Type.Union([Type.Literal("low"), Type.Literal("medium"), Type.Literal("high")], {
          description: "How soon someone should respond.",
        }),
      }),
      output,
      changes: [renamed("body", "details"), backfilled("priority", "medium")],
      examples: [{ title: "VPN is down", details: "Since 09:00.", priority: "high" }],
    },
  },
});
