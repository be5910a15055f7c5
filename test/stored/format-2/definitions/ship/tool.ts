import { Type } from "@sinclair/typebox";
import { defineTool, renamed } from "toolpin";

export default defineTool({
  name: "ship",
  versions: {
    1: { description: "Ship the service.", input: Type.Object({ zone: Type.String() }) },
  },
  replacedBy: { tool: "deploy", version: 3, changes: [renamed("zone", "region")] },
});
