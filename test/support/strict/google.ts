import { type Body, demand, isSignedBy, type Rules, schemasIn, THOUGHT } from "./rules.js";

const KEYWORDS =
  /^(type|format|title|description|nullable|enum|properties|required|items|anyOf|default|pattern|m(in|ax)(imum|Items|Length))$/;

function checkSchema(schema: Body) {
  for (const key of Object.keys(schema)) demand(KEYWORDS.test(key), `Unknown name "${key}": Cannot find field.`);
  const { type, anyOf, items, properties = {}, required = [], enum: values = [], format } = schema;
  if (anyOf) return demand(Object.keys(schema).length === 1, "When using any_of, it must be the only field set.");
  demand(typeof type === "string", "schema didn't specify the schema type field.");
  demand(type !== "array" || items, "items: missing field.");
  demand(type !== "object" || Object.keys(properties).length > 0, "properties: should be non-empty for OBJECT type");
  demand(type !== "string" || [undefined, "enum", "date-time"].includes(format), "format: not supported for STRING");
  for (const key of required) demand(key in properties, "required: property is not defined");
  for (const value of values) demand(value && typeof value === "string", "enum: must be a string that is not empty");
}

export function checkGoogleTool(parameters: Body) {
  schemasIn(parameters).forEach(checkSchema);
}

export const google: Rules = {
  provider: "google",
  model: "gemini-pro-latest",
  path: /\/models\/[^/]+:streamGenerateContent\?alt=sse$/,
  keyHeader: "x-goog-api-key",
  cache: "prefix",
  // The SDK takes one flat configuration, and has no type for the body as a whole.
  types: `import type { Content, GenerationConfig, Tool, ToolConfig } from "@google/genai";
    type Request = Wire<{
      contents: Content[]; systemInstruction?: Content; tools?: Tool[]; toolConfig?: ToolConfig; generationConfig?: GenerationConfig;
    }>;`,

  read({ tools = [], systemInstruction, contents }, { model }) {
    const declared = tools.flatMap((tool: Body) => tool.functionDeclarations);
    for (const { parameters } of declared) checkGoogleTool(parameters);
    demand(contents.at(-1)?.role === "user", "Requests ending with a model turn are not supported.");

    const having = (content: Body, key: string): Body[] => content?.parts.filter((part: Body) => key in part) ?? [];
    const turn = contents.findLastIndex(
      (content: Body) => content.role === "user" && having(content, "text").length > 0,
    );
    for (const [index, content] of contents.entries()) {
      demand(content.parts.length > 0, "contents.parts must not be empty.");
      for (const { thoughtSignature: given } of having(content, "thoughtSignature")) {
        demand(
          given === "skip_thought_signature_validator" || isSignedBy(model, given),
          "Corrupted thought signature.",
        );
      }
      const calls = having(content, "functionCall");
      demand(
        having(contents[index + 1], "functionResponse").length === calls.length,
        "The number of function response parts must equal the number of function call parts of the function call turn.",
      );
      if (calls.length === 0) continue;
      demand(
        contents[index - 1]?.role === "user",
        "A function call turn must come immediately after a user turn or after a function response turn.",
      );
      demand(
        index < turn || calls[0].thoughtSignature,
        "Function call is missing a thought_signature in functionCall parts.",
      );
    }
    return [tools, systemInstruction, ...contents].map((value) => ({ value }));
  },

  stream({ text, calls, signature: thoughtSignature, tokens }) {
    const parts = [
      { text: THOUGHT, thought: true },
      ...(text ? [{ text }] : []),
      // Only the first of several calls is signed, and a reply without calls ends in an empty part that is.
      ...calls.map(({ name, args }, index) => ({
        functionCall: { name, args },
        ...(index === 0 && { thoughtSignature }),
      })),
      ...(calls.length === 0 ? [{ text: "", thoughtSignature }] : []),
    ];
    const usageMetadata = {
      promptTokenCount: tokens.input,
      cachedContentTokenCount: tokens.read,
      candidatesTokenCount: tokens.output,
    };
    return parts.map((part, index) => ({
      candidates: [
        { content: { role: "model", parts: [part] }, ...(index === parts.length - 1 && { finishReason: "STOP" }) },
      ],
      usageMetadata,
    }));
  },

  error: ({ status, message }) => ({ error: { code: status, message, status: "INVALID_ARGUMENT" } }),
};
