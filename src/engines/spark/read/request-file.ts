// Resource profiles in request files.
import type { ReadContext } from "../../../carriers/reader.js";
import type { RequestBody, RequestEntry } from "../../../formats/request/dialect.js";
import { SCHEMA_FAULTS } from "../../../formats/topics.js";
import { REQUEST } from "../../../model/fact.js";
import type { Problem } from "../../../model/finding.js";
import { nearest } from "../../../model/spelling.js";
import { quote } from "../../../model/wording.js";
import {
  entriesOf,
  type Entry,
  entryAt,
  type Mapping,
  nodeAt,
  scalarValue,
  stringAt,
  unknownAt,
} from "../../../value/node.js";
import { makeApplication } from "../application.js";
import { checkConf } from "../conf/check.js";
import { settingsIn } from "../conf/setting.js";
import { makeRequests } from "../request.js";
import { BUILT_IN, makeProfile, type ProfileRequest, type Submission } from "../submission.js";
import { APPLICATION } from "../topics.js";

function requestIn(side: ProfileRequest["side"], { name, key: at, value }: Entry): ProfileRequest {
  const written = nodeAt(value, "amount") ?? value;
  // A boolean has its finding from the schema.
  const amount = typeof scalarValue(written) === "boolean" ? unknownAt(written, "it is a boolean") : written;
  return { side, name, at, amount, discoveryScript: nodeAt(value, "discoveryScript"), vendor: nodeAt(value, "vendor") };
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
  const facts = [...checkConf(application, context), context.record(APPLICATION, application)];
  const [{ replicas, ...executor }, driver] = makeRequests(application, facts, []);
  if (driver) context.record(REQUEST, driver);
  return entryAt(node, "replicas") ? executor : { ...executor, replicas };
}
