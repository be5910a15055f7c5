import { Type } from "@sinclair/typebox";
import { defineTool, renamedValues } from "toolpin";

export default defineTool({
  name: "deploy",
  unversioned: [2],
  versions: {
    2: {
      description: "Deploy the service.",
      input: Type.Object({ region: Type.String() }),
    },
    3: {
      description: "Deploy the service to a region, given by its full name.",
      input: Type.Object({ region: Type.String() }),
      changes: [renamedValues("region", { eu: "eu-west-1" })],
      untagged: "older",
    },
  },
});
