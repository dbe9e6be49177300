import { readFileSync } from "node:fs";
import Ajv from "ajv";
import standalone from "ajv/dist/standalone/index.js";

/** For each schema: the name of its definition, which also has a list form. The config is validated whole. */
const DEFINITIONS = { worker: "Pool", request: "Request", config: undefined };

/**
 * Drops what only editors need. A subschema whose $comment starts with "checked" is enforced elsewhere, with a better
 * message, so it is dropped too: one fault gets one finding.
 */
function forCommand(key, value) {
  if (value?.$comment?.startsWith("checked")) return true;
  // A property may itself be named "description".
  if (key === "description") return typeof value === "string" ? undefined : value;
  return key === "examples" || key === "default" ? undefined : value;
}

function moduleOf(name, definition) {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    messages: false,
    strict: false,
    code: { source: true, esm: true },
  });
  const schema = JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8"), forCommand);
  ajv.addSchema(schema, name);
  if (!definition) return standalone(ajv, { validateConfig: name });
  const key = definition.toLowerCase();
  // The reader validates the pools of a list one by one, as it does requests.
  if (name === "worker") schema.definitions.poolList.properties.workers.items = true;
  const validators = standalone(ajv, {
    [`validate${definition}`]: `${name}#/definitions/${key}`,
    [`validate${definition}List`]: `${name}#/definitions/${key}List`,
  });
  const keys = JSON.stringify(Object.keys(schema.definitions[key].properties));
  return `${validators}\nexport const ${key.toUpperCase()}_KEYS = ${keys};\n`;
}

/** A module of validators for each schema, by file name, so that ajv itself is never loaded at run time. */
export function validatorModules() {
  return Object.entries(DEFINITIONS).map(([name, definition]) => [`${name}-schema.js`, moduleOf(name, definition)]);
}
