// Chooses the key of a tool's tag, and checks that its versions leave room for the tag.
import { TAG_KEYS, type TagKey } from "../../runtime/core/catalog.js";
import { historyOf, publishedOf, recordedNaming } from "../project/declarations.js";
import type { Config, Tool } from "../project/model.js";
import { firstTagged, freeTagKey, hasArgument, numberedVersions } from "../project/tag.js";
import type { Problem } from "../support/problem.js";

/**
 * Under `stable`, callers hold the key once a tagged version is published, so drafts have no say
 * from then on. Until then it is a key that no version has as an argument.
 */
export function chooseTagKey({ scheme }: Config, tool: Omit<Tool, "tagKey">): TagKey {
  const history = historyOf(tool);
  const isFixed = scheme === "stable" && firstTagged(history, tool.unversioned) !== undefined;
  const contracts = (isFixed ? publishedOf(tool) : tool.versions).map(({ contract }) => contract);
  // The recorded key outlives the versions that decided it.
  const recorded = recordedNaming(history)?.tag_key ?? TAG_KEYS[0];
  return freeTagKey(contracts, recorded) ?? recorded;
}

/** Under `stable`, no version of a tool with a tag may have an argument with the tag's key. */
export function findTagKeyProblems(tool: Tool, majors: number[]): Problem[] {
  const { name, file, tagKey, versions } = tool;
  const tagged = firstTagged(numberedVersions(tool, majors), tool.unversioned);
  const owners = versions.filter(({ contract }) => hasArgument(contract, tagKey));
  if (tagged === undefined || owners.length === 0) return [];

  const hasPublishedOwner = owners.some((version) => version.published !== undefined);
  if (!hasPublishedOwner) {
    return owners.map(({ number }) => ({
      code: "tag-key-taken",
      file,
      at: ["versions", number, "input", "properties", tagKey],
      message: `v${number} has an argument "${tagKey}". From v${tagged.version} on, that is the key of the tag that says which major a call to ${name} is in.`,
      remedy: `Give the argument another name in v${number}.`,
    }));
  }
  const keys = TAG_KEYS.map((key) => `"${key}"`).join(" and ");
  const free = freeTagKey(publishedOf(tool).map(({ contract }) => contract));
  return [
    {
      code: "tag-key-taken",
      file,
      at: ["versions", tagged.version],
      message: `v${tagged.version} is a breaking step, so calls to ${name} need a tag. Its versions use both ${keys} as arguments, which leaves no key for it.`,
      remedy:
        free === undefined
          ? "Make the change in a new tool, and point replacedBy at it."
          : `Give "${free}" another name in the unpublished versions.`,
    },
  ];
}
