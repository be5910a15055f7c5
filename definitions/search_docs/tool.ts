import { Type } from "@sinclair/typebox";
import { defineTool } from "toolpin";

const description = "Search the product documentation.";
const query = Type.String({ description: "Words to look for.", minLength: 1 });
const limit = Type.Optional(
  Type.Integer({ description: "How many pages to return.", minimum: 1, maximum: 50, default: 10 }),
);
const textFilter = Type.Optional(
  Type.String({ description: 'Terms such as "product:billing tag:refunds".' }),
);

export default defineTool({
  name: "search_docs",
  annotations: { readOnlyHint: true },
  versions: {
    1: { description, input: Type.Object({ query, filter: textFilter }) },
    2: {
      description,
      input: Type.Object({ query, filter: textFilter, limit }),
      examples: [
        { query: "refund", filter: "product:billing tag:refunds tag:eu" },
        { query: "sso", filter: "only recent pages" },
      ],
    },
    3: {
      description,
      input: Type.Object({
        query,
        filter: Type.Optional(
          Type.Object({
            product: Type.Optional(Type.String({ description: "Only this product's pages." })),
            tags: Type.Optional(
              Type.Array(Type.String(), { description: "Pages with every tag." }),
            ),
          }),
        ),
        limit,
      }),
    },
  },
});
