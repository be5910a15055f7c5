import { Type } from "@sinclair/typebox";
import { backfilled, defineTool, renamed } from "toolpin";

const text = Type.String({ description: "Words to look for." });

export default defineTool({
  name: "find_note",
  versions: {
    2: {
      description: "Find a note.",
      input: Type.Object({ text, limit: Type.Optional(Type.Integer({ default: 5 })) }),
      output: Type.Object({ ids: Type.Array(Type.String()) }),
    },
    3: {
      description: "Find a note.",
      input: Type.Object({ query: text, limit: Type.Integer(), folder: Type.String() }),
      output: Type.Object({ ids: Type.Array(Type.String()), total: Type.Integer() }),
      changes: [renamed("text", "query", { alias: true }), backfilled("folder", "inbox")],
    },
  },
});
