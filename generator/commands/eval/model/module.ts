// A model that the user's own module exports.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { compareText, isRecord } from "../../../../runtime/core/json.js";
import { loadModules, type LoadedModules } from "../../../load/modules.js";
import { isFile, readText, relativePath } from "../../../support/files.js";
import { inputError, ProblemsError } from "../../../support/problem.js";
import { parseEndpoint } from "../../import/address.js";
import { generate, type LanguageModel } from "./ai-sdk.js";
import { guardFetch, withoutRedirects } from "./redirects.js";
import { Secrets } from "./secrets.js";
import type { Provider, Sampling } from "./types.js";

type Graph = LoadedModules<never>["graph"];

const SPECIFICATIONS = ["v2", "v3", "v4"];
const KEY_VARIABLE = /(?:KEY|TOKEN|SECRET|PASSWORD)(?:_|$)/i;
/** Providers read these without the module naming them. */
const ADDRESS_VARIABLE = /_BASE_URL$|^AZURE_RESOURCE_NAME$|^GOOGLE_VERTEX_|^AWS_REGION$/;
/** A key that is written in the source. */
const KEY_LITERAL =
  /(?:key|token|secret|password|authorization)["']?\s*[:=]\s*["'`](?:Bearer )?([^"'`\s]{8,})/gi;
const EXAMPLE = 'Export a provider\'s model, as in export default anthropic("claude-sonnet-4-5").';

export async function openModule(
  root: string,
  path: string,
  sampling: Sampling,
): Promise<Provider> {
  const file = relativePath(root, path);
  if (!isFile(root, file)) {
    const remedy = "Pass the path of a module that exports an AI SDK model.";
    throw inputError({ code: "bad-usage", file, message: "There is no such file.", remedy });
  }
  guardFetch();
  const { modules, problems, graph } = await loadModules(root, [file]);
  const source = [...graph.values()].map(({ text }) => text).join("\n");
  const secrets = findSecrets(source);
  if (problems.length > 0) {
    const hidden = new Secrets(secrets);
    throw new ProblemsError(
      problems.map((problem) => ({ ...problem, message: hidden.hideInError(problem.message) })),
    );
  }
  const exports = modules.get(file);
  const model = requireModel(exports?.default ?? exports?.model, file);
  const { provider, modelId } = model;
  return {
    label: `${modelId} from ${file}`,
    identity: JSON.stringify([provider, modelId, describeCode(root, graph), settingsRead(source)]),
    secrets,
    remedies: {
      key: "Check the key that the module gives its provider.",
      address: "Check the model's id and the provider's address in the module.",
    },
    send: (request, signal) => withoutRedirects(() => generate(model, request, sampling, signal)),
  };
}

function requireModel(exported: unknown, file: string): LanguageModel {
  const refuse = (message: string, remedy = EXAMPLE): never => {
    throw inputError({ code: "bad-usage", file, message, remedy });
  };
  if (typeof exported === "string")
    return refuse("The module exports a model's id, which the AI SDK would send to its gateway.");
  if (!isLanguageModel(exported))
    return refuse("The module's default export is not an AI SDK language model.");
  if (SPECIFICATIONS.includes(exported.specificationVersion)) return exported;
  return refuse(
    `The model follows specification ${exported.specificationVersion}, and eval reads ${SPECIFICATIONS.join(", ")}.`,
    "Use a provider package for AI SDK 5, 6 or 7, or pass --url.",
  );
}

function isLanguageModel(value: unknown): value is LanguageModel {
  // An image or speech model has a `doGenerate` too.
  return (
    isRecord(value) &&
    typeof value.doGenerate === "function" &&
    typeof value.doStream === "function"
  );
}

/** The text of each of the module's files, and the manifest of each package that they import. */
function describeCode(root: string, graph: Graph): unknown[] {
  return [...graph]
    .toSorted(([a], [b]) => compareText(a, b))
    .map(([file, { text, imports }]) => [
      text,
      imports.map((path) => manifestOf(path, resolve(root, file))),
    ]);
}

function manifestOf(imported: string, importer: string): string | undefined {
  const name = /^package:((?:@[^/]+\/)?[^/:]+)(?:\/|$)/.exec(imported)?.[1];
  if (name === undefined) return undefined;
  const manifest = `${name}/package.json`;
  const folders = createRequire(importer).resolve.paths(name) ?? [];
  const folder = folders.find((candidate) => isFile(candidate, manifest));
  return folder && readText(folder, manifest);
}

/** Keys are left out, so that a new key keeps the answers. */
function settingsRead(source: string): [string, string | undefined][] {
  const words = new Set(source.match(/\w+/g));
  return Object.entries(process.env)
    .filter(
      ([name]) => (words.has(name) || ADDRESS_VARIABLE.test(name)) && !KEY_VARIABLE.test(name),
    )
    .toSorted(([a], [b]) => compareText(a, b));
}

/** The provider keeps its key to itself, so whatever may be one is hidden. */
function findSecrets(source: string): string[] {
  const variables = Object.entries(process.env).flatMap(([name, value = ""]) =>
    KEY_VARIABLE.test(name) && value.length >= 8 ? [value.trim()] : [],
  );
  const literals = [...source.matchAll(KEY_LITERAL)].flatMap(([, value]) => value ?? []);
  const written = [source, ...settingsRead(source).map(([, value]) => value)].join("\n");
  const inAddresses = (written.match(/https?:\/\/[^\s"'`]+/g) ?? [])
    .filter((address) => URL.canParse(address))
    .flatMap((address) => parseEndpoint(address, []).secrets);
  return [...variables, ...literals, ...inAddresses].filter(Boolean);
}
