import { Type } from "@sinclair/typebox";
import { defineTool, renamed } from "toolpin";

export default defineTool({
  name: "pay",
  versions: {
    1: { input: Type.Object({ who: Type.String() }) },
    2: { input: Type.Object({ to: Type.String() }), changes: [renamed("who", "to")] },
  },
});
