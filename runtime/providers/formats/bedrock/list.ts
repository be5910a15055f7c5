import { named, wordName, type Listing, type Named } from "../../listing.js";
import type { ObjectSchema } from "../../tool-list.js";
import { listing as claude } from "../anthropic/list.js";

type BedrockTool = { toolSpec: Named & { inputSchema: { json: ObjectSchema }; strict?: boolean } };

export const listing: Listing<BedrockTool> = {
  ...claude,
  label: "Bedrock",
  name: wordName(64),
  minTools: 1,
  hasExamplesField: false,
  list: (tools, strict) =>
    tools.map((tool) => ({
      toolSpec: { ...named(tool), inputSchema: { json: tool.input }, ...(strict && { strict }) },
    })),
};
