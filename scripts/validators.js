import { readFileSync } from "node:fs";
import Ajv from "ajv";
import standalone from "ajv/dist/standalone/index.js";

const EXPORTS = {
  validatePool: "worker#/definitions/pool",
  validatePoolList: "worker#/definitions/poolList",
  validateRequest: "request#/definitions/request",
  validateRequestList: "request#/definitions/requestList",
  validateConfig: "config",
};

/**
 * Drops what only editors need. A subschema whose $comment starts with "checked" is enforced elsewhere, with a better
 * message, so it is dropped too: one fault gets one finding.
 */
function forCommand(key, value) {
  if (value?.$comment?.startsWith("checked")) return true;
  return ["description", "examples", "default"].includes(key) ? undefined : value;
}

/** The source of a module with the schemas' validators, so that ajv itself is never loaded at run time. */
export function validatorsSource() {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    messages: false,
    strict: false,
    code: { source: true, esm: true },
  });
  const schemas = {};
  for (const name of ["worker", "request", "config"]) {
    schemas[name] = JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8"), forCommand);
    ajv.addSchema(schemas[name], name);
  }
  // The reader validates the pools of a list one by one, as it does requests.
  schemas.worker.definitions.poolList.properties.workers.items = true;
  const keys = (schema) => JSON.stringify(Object.keys(schema.properties));
  return [
    standalone(ajv, EXPORTS),
    `export const POOL_KEYS = ${keys(schemas.worker.definitions.pool)};`,
    `export const REQUEST_KEYS = ${keys(schemas.request.definitions.request)};`,
  ].join("\n");
}
