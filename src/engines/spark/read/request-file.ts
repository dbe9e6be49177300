import type { ReadContext } from "../../../carriers/reader.js";
import type { RequestBody, RequestEntry } from "../../../formats/request/dialect.js";
import { SCHEMA_FAULTS } from "../../../formats/topics.js";
import { REQUEST } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import { entriesOf, type Entry, entryAt, type Mapping, nodeAt, scalarValue, stringAt } from "../../../value/node.js";
import { makeApplication, recordApplication } from "../record.js";
import { makeRequests } from "../request.js";
import type { Submission } from "../settings/setting.js";
import { BUILT_IN, makeProfile, type ProfileRequest, settingsIn, writtenAs, type WrittenValue } from "./settings.js";

function requestIn(side: ProfileRequest["side"], { name, key, value }: Entry): ProfileRequest {
  const field = (fieldName: string): WrittenValue | undefined => {
    const node = nodeAt(value, fieldName);
    return node && writtenAs(node);
  };
  const written = nodeAt(value, "amount") ?? value;
  // A boolean has its finding from the schema.
  const amount = { ...writtenAs(written), ...(typeof scalarValue(written) === "boolean" && { text: undefined }) };
  return { side, name, at: key, amount, discoveryScript: field("discoveryScript"), vendor: field("vendor") };
}

function entriesFor(node: Mapping, side: ProfileRequest["side"]): Entry[] {
  return [
    // Any other key here has its finding from the schema.
    ...entriesOf(nodeAt(node, side)).filter(({ name }) => BUILT_IN[side].has(name)),
    ...entriesOf(nodeAt(node, side, "resources")),
    ...entriesOf(nodeAt(node, `${side}Resources`)),
  ];
}

/** What the schema cannot say: these maps take any name, so a slip would become a custom resource. */
function nameProblems(side: ProfileRequest["side"], { name, key, value }: Entry): Problem[] {
  const repeated = nodeAt(value, "resourceName");
  const stated = stringAt(value, "resourceName") || name;
  if (repeated && (BUILT_IN[side].get(stated) ?? stated) !== (BUILT_IN[side].get(name) ?? name)) {
    const message = `"resourceName" is ${quote(stated)}, but the request stands under ${quote(name)}`;
    return [{ at: repeated, message, help: `make the two the same, or remove "resourceName"` }];
  }
  const meant = nearest(name, BUILT_IN[side].keys());
  if (!meant || BUILT_IN[side].has(name) || /^[^c]pus$/i.test(name)) return [];
  return [
    { at: key, message: `Spark takes ${quote(name)} for a custom resource`, help: `did you mean ${quote(meant)}?` },
  ];
}

/** Resource profiles in request files. */
export function readProfile({ node, name, at }: RequestEntry, context: ReadContext): RequestBody {
  const requests: ProfileRequest[] = [];
  let misnamed = false;
  for (const side of ["executor", "task"] as const) {
    for (const entry of entriesFor(node, side)) {
      const problems = nameProblems(side, entry);
      context.record(SCHEMA_FAULTS, problems);
      if (problems.length > 0) misnamed = true;
      else requests.push(requestIn(side, entry));
    }
  }
  const submission: Submission = {
    name,
    at,
    layers: [{ settings: settingsIn(nodeAt(node, "conf")) }],
    profile: requests.length > 0 ? makeProfile(requests, misnamed ? "a request is misnamed" : undefined) : undefined,
    scope: "whole",
    broken: misnamed,
  };
  const application = makeApplication(submission, context);
  const [{ replicas, ...executor }, driver] = makeRequests(application, recordApplication(application, context), []);
  if (driver) context.record(REQUEST, driver);
  return entryAt(node, "replicas") ? executor : { ...executor, replicas };
}
