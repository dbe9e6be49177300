import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

/** Data flows one way: each folder of src/ may import only the folders listed for it. */
const LAYERS = {
  model: [],
  syntax: ["model"],
  placement: ["model"],
  report: ["model"],
  project: ["model", "syntax"],
  engines: ["model", "syntax", "placement"],
  run: ["model", "syntax", "placement", "engines", "project", "report"],
  cli: ["model", "engines", "project", "run", "report"],
};

const layering = Object.entries(LAYERS).map(([layer, allowed]) => {
  const forbidden = Object.keys(LAYERS).filter((other) => other !== layer && !allowed.includes(other));
  const message = `src/${layer} may import only: ${allowed.join(", ") || "itself"}.`;
  const patterns = [{ regex: `^(\\.\\./)+(${forbidden.join("|")})/`, message }];
  if (layer !== "cli") patterns.push({ regex: "^(node:)?process$", message: "Only src/cli touches the process." });
  return {
    files: [`src/${layer}/**/*.ts`],
    rules: {
      "no-restricted-imports": ["error", { patterns }],
      "no-restricted-globals": ["error", "console", ...(layer === "cli" ? [] : ["process"])],
    },
  };
});

export default defineConfig(
  { ignores: ["dist", "fixtures", "src/generated/*.js"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["**/*.ts"], extends: [typescript.configs.recommended] },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  layering,
);
