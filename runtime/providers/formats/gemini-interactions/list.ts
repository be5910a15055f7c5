import { named, type Listing, type Named } from "../../listing.js";
import type { ObjectSchema } from "../../tool-list.js";
import { listing as generateContent } from "../gemini/list.js";

type InteractionsTool = Named & { type: "function"; parameters: ObjectSchema };

/** The models are those of `generateContent`, so its rules for names, counts and schemas apply. */
export const listing: Listing<InteractionsTool> = {
  ...generateContent,
  list: (tools) =>
    tools.map((tool) => ({ type: "function", ...named(tool), parameters: tool.input })),
};
