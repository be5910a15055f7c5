import type { VersionId } from "../../../runtime/core/catalog.js";
import { own, sameJson } from "../../../runtime/core/json.js";
import { modernSchemas } from "../../load/tool.js";
import type { Project, Tool, Version } from "../../project/model.js";
import { idOf, namedTool } from "../../project/steps.js";
import { ToolSource } from "../../support/edit/tool-source.js";
import { saveEdits } from "../../support/files.js";
import { contractHash } from "../../support/hash.js";
import { stopOn, type Problem } from "../../support/problem.js";
import { sortExamples } from "./examples.js";
import { findMovedDeclarations, findUnpublishedDeclarations } from "./intent.js";
import { loadEdited, readValues, type Values } from "./load.js";
import { verifiedRewrite, type Edited, type Mint, type ToolBump } from "./rewrite.js";
import { findStranded } from "./stranded.js";

type BumpOptions = { tool?: string; discard?: boolean };

export type Bump = {
  restored: (VersionId & { file: string })[];
  /** `edited` is false for a plain copy of the version before. */
  minted: (VersionId & { file: string; edited: boolean })[];
  notes: { tool: string; message: string }[];
};

/** Moves edits of published versions into new ones. Throws a `ProblemsError`, with nothing written, if it cannot. */
export async function bump(root: string, options: BumpOptions = {}): Promise<Bump> {
  const { project, overlay } = await loadEdited(root);
  const named = options.tool === undefined ? undefined : namedTool(project, options.tool);
  const chosen = named ? [named] : project.tools.filter(isEdited);
  stopOn(chosen.flatMap((tool) => findClosed(project, tool)));
  const tools = chosen.filter(({ short }) => !short);
  // With nothing to bump, a short tool's draft is probably the edit that the user has in mind.
  const drafted = project.tools.filter(({ versions }) => !versions.at(-1)?.published);
  const needless = (chosen.length > 0 ? chosen : drafted).filter(({ short }) => short);

  const sources = tools.map(({ file }) => ToolSource.open(root, file));
  const evaluated = await readValues(root, sources);
  const bumps: ToolBump[] = [];
  for (const [index, tool] of tools.entries()) {
    const [source, values] = [sources[index], evaluated.get(tool.file)];
    if (source === undefined || values === undefined) throw new Error(`${tool.file} was not read.`);
    bumps.push({ tool, source, values, ...(await planTool(project, tool, values)) });
  }
  if (!options.discard) stopOn(findStranded(project, bumps));
  await saveEdits(root, await verifiedRewrite(project, bumps, overlay));

  const waiting = project.tools.filter((tool) => isEdited(tool) && !tools.includes(tool));
  return {
    restored: tools.flatMap(({ file, versions }) =>
      versions.filter(({ pendingEdit }) => pendingEdit).map((one) => ({ ...idOf(one), file })),
    ),
    minted: bumps.flatMap(({ tool: { file }, mint }) =>
      mint
        ? [
            {
              ...idOf(mint.next),
              file,
              edited: Boolean(mint.old.pendingEdit ?? mint.old.pendingChanges),
            },
          ]
        : [],
    ),
    notes: [
      ...bumps.flatMap((one) => notesOn(one).map((message) => ({ tool: one.tool.name, message }))),
      ...needless.map(({ name }) => ({
        tool: name,
        message:
          "It has no versions key, so it needs no bump. Edit it in place, and run toolpin gen.",
      })),
      ...waiting.map(({ name }) => ({
        tool: name,
        message: `A published version is edited here too. Run toolpin bump ${name}.`,
      })),
    ],
  };
}

function isEdited({ versions }: Tool): boolean {
  return versions.some(({ pendingEdit, pendingChanges }) => pendingEdit ?? pendingChanges);
}

function findClosed({ config }: Project, tool: Tool): Problem[] {
  if (tool.removed !== undefined && !isEdited(tool)) {
    const message = `${tool.name} is removed, so no run would be shown a new version of it.`;
    const remedy = "Take removed out of tool.ts first.";
    return [{ code: "tool-removed", file: tool.file, at: ["removed"], message, remedy }];
  }
  const successor =
    tool.replacedBy ??
    (tool.versions.length === 0 ? tool.tombstones.at(-1)?.replacedBy : undefined);
  if (successor === undefined || isEdited(tool)) return [];
  return [
    {
      code: "tool-replaced",
      ...(tool.replacedBy ? { file: tool.file, at: ["replacedBy"] } : { file: config.definitions }),
      message: `${tool.name} is replaced by ${successor.tool}, so no new run would be shown a new version of it.`,
      remedy: `Run toolpin bump ${successor.tool}.`,
    },
  ];
}

async function planTool(
  project: Project,
  tool: Tool,
  { definition }: Values,
): Promise<Pick<ToolBump, "edited" | "mint">> {
  const written = tool.versions.map((version) => ({
    ...version,
    changes: [...(own(definition.versions, String(version.number))?.changes ?? [])],
  }));
  const mint = mintFrom(tool, written.at(-1));
  const edited: Edited[] = [];
  for (const version of written) {
    if (version === mint?.old)
      edited.push({
        version,
        moving: await findMovedDeclarations(project, tool, version, mint.next),
      });
    else if (version.pendingEdit !== undefined)
      edited.push({ version, moving: await findUnpublishedDeclarations(project, tool, version) });
  }
  return { edited, mint };
}

/** None where the edit is only to older versions, or a draft already has it. */
function mintFrom(tool: Tool, newest: Version | undefined): Mint | undefined {
  if (newest === undefined || tool.replacedBy || tool.removed !== undefined) return undefined;
  if (!newest.pendingEdit && !newest.pendingChanges && isEdited(tool)) return undefined;
  const contract = newest.pendingEdit ?? newest.contract;
  const next: Version = {
    ...newest,
    number: newest.number + 1,
    contract,
    hash: contractHash(contract),
    ...modernSchemas(contract),
    published: undefined,
    pendingEdit: undefined,
    pendingChanges: undefined,
  };
  return { old: newest, next };
}

function notesOn({ tool, edited, mint }: ToolBump): string[] {
  const newest = tool.versions.at(-1)?.examples ?? [];
  const dropped = edited.flatMap(({ version }) => {
    // An edit of shown examples is never lost unasked: `findStranded` sees to that.
    if (version === mint?.old || version.contract.examples) return [];
    const { kept } = sortExamples(version).old;
    return version.examples
      .filter((_, index) => !kept.includes(index))
      .filter((example) => tool.replacedBy || !newest.some((other) => sameJson(other, example)))
      .map(
        (example) =>
          `This example does not fit the published v${version.number}, and is taken out: ${JSON.stringify(example)}`,
      );
  });
  return [
    ...dropped,
    ...edited.flatMap(({ moving }) => moving.notes),
    ...(mint ? notesOnMint(mint) : []),
  ];
}

function notesOnMint({ old }: Mint): string[] {
  return old.published
    ? []
    : [`v${old.number} is still a draft, and could have been edited in place.`];
}
