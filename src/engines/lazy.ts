import type { LinkContext, Topic } from "./engine.js";

/**
 * A step whose code loads the first time that `applies` holds, so that a run pays only for the engines that it meets.
 * Once loaded, it is as synchronous as the step itself.
 */
export function lazily<Context, Result>(
  applies: (context: Context) => boolean,
  load: () => Promise<(context: Context) => Result | Promise<Result>>,
): (context: Context) => Result | Promise<Result> | undefined {
  let step: ((context: Context) => Result | Promise<Result>) | undefined;
  return (context) => {
    if (!applies(context)) return undefined;
    return step ? step(context) : load().then((loaded) => (step = loaded)(context));
  };
}

/** Whether a reader has shared a fact on any of the topics. */
export function hasFacts(...topics: readonly Topic<unknown>[]): (cluster: Pick<LinkContext, "facts">) => boolean {
  return (cluster) => topics.some((topic) => cluster.facts(topic).length > 0);
}
