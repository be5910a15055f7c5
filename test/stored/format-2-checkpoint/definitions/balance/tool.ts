import { Type } from "@sinclair/typebox";
import { defineTool } from "toolpin";

export default defineTool({
  name: "balance",
  versions: {
    1: { description: "The balance.", input: Type.Object({}) },
    2: { description: "The account's balance.", input: Type.Object({}) },
  },
});
