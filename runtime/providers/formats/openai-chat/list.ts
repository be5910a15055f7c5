import { named, type Listing, type Named } from "../../listing.js";
import type { ObjectSchema } from "../../tool-list.js";
import { listing as responses } from "../openai-responses/list.js";

type ChatTool = {
  type: "function";
  function: Named & { parameters: ObjectSchema; strict?: boolean };
};

export const listing: Listing<ChatTool> = {
  ...responses,
  maxTools: 128,
  earlier: { 1: { ...responses.earlier?.[1], maxDescription: 1024 } },
  list: (tools, strict) =>
    tools.map((tool) => ({
      type: "function",
      function: { ...named(tool), parameters: tool.input, ...(strict && { strict }) },
    })),
};
