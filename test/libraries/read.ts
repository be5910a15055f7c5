import { Ajv2020 } from "ajv/dist/2020.js";
import { readContract } from "../../generator/load/contract.js";
import { contractHash } from "../../generator/support/hash.js";

export const read = (definition, published?) => readContract(definition, "tool.ts", 1, published);

/** The served input of a definition that must have no problem. */
export function served(input, published?) {
  const { contract, problems } = read({ input }, published);
  if (contract === undefined) throw new Error(JSON.stringify(problems));
  return contract.input;
}

export const refusal = (definition) =>
  read(definition)
    .problems.map(({ message, remedy }) => `${message} ${remedy}`)
    .join("\n");

export const accepts = (input, value) =>
  new Ajv2020({ strict: false, validateFormats: false }).validate(served(input), value);

/** What the published file of this input would hold. */
export function publish(input) {
  const { contract, source } = read({ input });
  return { version: 1, contract, hash: contractHash(contract), source: source?.recorded };
}

export const isEdit = (published, input) =>
  contractHash({ input: served(input, published) }) !== published.hash;
