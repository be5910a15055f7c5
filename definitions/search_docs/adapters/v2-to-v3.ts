import { refuse } from "toolpin";
import type { SearchDocsV2ToV3, SearchDocsV3Input } from "../../../generated/search_docs/types.js";

type Filter = NonNullable<SearchDocsV3Input["filter"]>;

export const upgrade: SearchDocsV2ToV3 = (args) => {
  const next: SearchDocsV3Input = { query: args.query, limit: args.limit };
  if (args.filter !== undefined) next.filter = parseFilter(args.filter);
  return next;
};

/** Skipping a term would widen the search without saying so, so any other term is refused. */
function parseFilter(text: string): Filter {
  const filter: Filter = {};
  for (const term of text.match(/\S+/g) ?? []) {
    const [, key, value] = /^(product|tag):(.+)$/.exec(term) ?? [];
    if (value === undefined)
      refuse('"filter" takes only terms like product:billing and tag:refunds.');
    if (key === "tag") (filter.tags ??= []).push(value);
    else if (filter.product === undefined) filter.product = value;
    else refuse('"filter" can name one product. Search for each in turn.');
  }
  return filter;
}
