// How sure a finding about an application is depends on where its settings come from, whichever rule makes it.
import type { Problem, Rule } from "../../../model/finding.js";
import { isTestFile } from "../../../model/source.js";
import { listSettings } from "../record.js";
import type { Application, SparkValue } from "../settings/application.js";

/** The application that a subject belongs to, and the same subject in one of that application's parts. */
interface View<Subject> {
  readonly whole: (subject: Subject) => Application;
  readonly inPart: (subject: Subject, part: Application) => Subject | undefined;
}

function tempered<Subject>(rule: Rule<Subject>, view: View<Subject>): Rule<Subject> {
  const isError = ({ severity = rule.severity }: Problem): boolean => severity === "error";
  function* check(subject: Subject): Iterable<Problem> {
    const { inference, inProgram, at } = view.whole(subject);
    for (const problem of rule.check(subject)) {
      // A throw-away session in a test gets no advice.
      if (!isError(problem) && inProgram && isTestFile(at.file)) continue;
      const isFact = (part: Application): boolean => {
        const own = view.inPart(subject, part);
        return (
          own !== undefined &&
          [...check(own)].some(
            (other) => isError(other) && other.at.file === problem.at.file && other.at.start === problem.at.start,
          )
        );
      };
      if (!inference || !isError(problem) || inference.parts.some(isFact)) yield problem;
      else yield { ...problem, severity: "warning", message: `${problem.message} (${inference.condition})` };
    }
  }
  return { ...rule, check };
}

export function onApplications(rule: Rule<Application>): Rule<Application> {
  return tempered(rule, { whole: (application) => application, inPart: (_, part) => part });
}

export function onValues(rule: Rule<SparkValue>): Rule<SparkValue> {
  return tempered(rule, {
    whole: ({ application }) => application,
    inPart: ({ setting }, application) =>
      listSettings(application).some(({ at }) => at === setting.at)
        ? { ...application.settings.read(setting), application }
        : undefined,
  });
}
