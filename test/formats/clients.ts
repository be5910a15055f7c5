// The official SDKs' clients, for a server on loopback.
import { devNull } from "node:os";
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";

const apiKey = "not-a-key";

/** The clients get made-up credentials, and nothing of this machine's to find. */
export function hideCredentials() {
  beforeAll(() => {
    for (const name of Object.keys(process.env)) {
      if (/^(OPENAI|ANTHROPIC|GOOGLE|GEMINI|AWS)_/.test(name)) vi.stubEnv(name, undefined);
    }
    vi.stubEnv("AWS_CONFIG_FILE", devNull);
    vi.stubEnv("AWS_SHARED_CREDENTIALS_FILE", devNull);
    vi.stubEnv("AWS_EC2_METADATA_DISABLED", "true");
  });
  afterAll(() => vi.unstubAllEnvs());
}

export const anthropicClient = (baseURL) =>
  new Anthropic({ baseURL, apiKey, authToken: null, maxRetries: 0 });

export const geminiClient = (baseUrl) =>
  new GoogleGenAI({ apiKey, vertexai: false, httpOptions: { baseUrl } });

export const openaiClient = (baseURL) => new OpenAI({ baseURL, apiKey, maxRetries: 0 });

export function bedrockClient(endpoint) {
  const client = new BedrockRuntimeClient({
    endpoint,
    region: "us-east-1",
    defaultsMode: "standard",
    authSchemePreference: ["sigv4"],
    credentials: { accessKeyId: apiKey, secretAccessKey: apiKey },
    maxAttempts: 1,
  });
  onTestFinished(() => client.destroy());
  return client;
}
