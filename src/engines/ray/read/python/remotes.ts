// Follows tasks, actors and deployments from their decorators through `.options` to where they are started.
import type { Recorder } from "../../../../model/fact.js";
import { LIMITS } from "../../../../model/limits.js";
import { append } from "../../../../model/lists.js";
import { type Span, textOf } from "../../../../model/source.js";
import type { Fact } from "../../../../model/topic.js";
import { clip } from "../../../../model/wording.js";
import type { Call, Expression, Module, Name } from "../../../../syntax/python/module.js";
import { enclosing, isNamed, methodOf, receiverOf, resolve } from "../../../../syntax/python/names.js";
import { mappingOf, type Node } from "../../../../value/node.js";
import { tracked } from "../../demand.js";
import { recordOptions, SIZING } from "../../options.js";
import { DEPLOYMENT_SIZING, recordDeployment } from "../../groups.js";
import type { OptionHolder } from "../../topics.js";
import { openingIn, overlay, statedAt, unknownEntry } from "../../values.js";
import { keywordTree } from "./tree.js";

/** A task, an actor or a deployment, with the options that it has at one place. */
export interface Remote {
  readonly name: string;
  readonly at: Span;
  readonly holder: OptionHolder;
  readonly options: Node;
  /** Those of the options, and of all that they are laid over. */
  readonly facts: readonly Fact[];
  /** The decorator or call that gives it its last options. */
  readonly origin: Expression;
  /** It comes from elsewhere, and may not be Ray's at all. */
  readonly foreign?: boolean;
}

const REMOTE = /^ray\.remote$/;
const DEPLOYMENT = /^ray\.serve(\.api)?\.deployment$/;
const DEFINITION = /^[ \t]*(?:async[ \t]+)?(def|class)[ \t]+([\p{L}\p{N}_]+)/gmu;

function holds(outer: Span, inner: Span): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export class Remotes {
  /** It gives other sizes to remotes that it does not define. */
  resizesOthers = false;
  private readonly definitions = new Map<string, Remote[]>();
  private readonly made = new Map<Expression, Remote | undefined>();
  /** Each that is started, with the places where it is. */
  readonly starts = new Map<Remote, Call[]>();
  private readonly resized = new Set<Remote>();

  constructor(
    private readonly module: Module,
    private readonly recorder: Recorder,
  ) {
    for (const decorator of module.decorators) this.define(decorator);
    for (const call of module.calls) {
      const receiver = /^(remote|bind)$/.test(methodOf(call) ?? "") ? receiverOf(call) : undefined;
      const started = receiver && this.remoteOf(receiver, 0);
      if (started) append(this.starts, started, call);
      else this.remoteOf(call, 0);
    }
  }

  /** Those that are Ray's, and that the file neither starts nor gives other options. */
  get unused(): Remote[] {
    return [...this.made.values()].filter(
      (one): one is Remote => !!one && !one.foreign && !this.starts.has(one) && !this.resized.has(one),
    );
  }

  private record(options: Node, holder: OptionHolder): readonly Fact[] {
    return tracked(this.recorder, (own) =>
      holder === "replica" ? recordDeployment(options, own) : recordOptions(options, holder, own),
    ).facts;
  }

  /** `maker` is `ray.remote` or `serve.deployment`, with or without its options. */
  private make(maker: Expression, name: string, kind: string | undefined, origin: Expression): Remote | undefined {
    const callee = maker.kind === "call" ? maker.callee : maker;
    const isDeployment = isNamed(callee, DEPLOYMENT);
    if (!isDeployment && !isNamed(callee, REMOTE)) return undefined;
    const holder = isDeployment ? "replica" : kind === "def" ? "task" : kind === "class" ? "actor" : "remote";
    const options = maker.kind === "call" ? keywordTree(this.module, maker) : mappingOf(maker, [], []);
    return { name, at: callee, holder, options, facts: this.record(options, holder), origin };
  }

  private define(decorator: Expression): void {
    DEFINITION.lastIndex = decorator.end;
    const [, kind, name] = DEFINITION.exec(decorator.file.text) ?? [];
    const remote = name === undefined ? undefined : this.make(resolve(decorator), name, kind, decorator);
    if (!remote) return;
    append(this.definitions, remote.name, remote);
    this.made.set(decorator, remote);
  }

  /** Of the definitions with a name, the one in the nearest scope, and there the last before the use. */
  private definitionOf(use: Name): Remote | undefined {
    const scopeOf = ({ origin }: Remote): Span | undefined => enclosing(origin, "function");
    const visible = (this.definitions.get(use.name) ?? []).filter((one) => holds(scopeOf(one) ?? use, use));
    const depth = visible.reduce((deepest, one) => Math.max(deepest, scopeOf(one)?.start ?? -1), -1);
    const nearest = visible.filter((one) => (scopeOf(one)?.start ?? -1) === depth);
    return nearest.findLast(({ at }) => at.start < use.start) ?? nearest[0];
  }

  /** `ray.remote(f)` and `ray.remote(num_gpus=1)(f)`. */
  private wrap(call: Call): Remote | undefined {
    const [wrapped] = call.args;
    if (!wrapped) return undefined;
    const callee = resolve(call.callee);
    const name = wrapped.kind === "name" || wrapped.kind === "attribute" ? wrapped.name : "remote";
    const isMaker = (one: Expression): boolean => isNamed(one, REMOTE) || isNamed(one, DEPLOYMENT);
    const maker = isMaker(callee) ? call : callee.kind === "call" && isMaker(callee.callee) ? callee : undefined;
    if (!maker) return undefined;
    const kind = new RegExp(String.raw`\b(def|class) +${name}\b`).exec(call.file.text)?.[1];
    // With no size of its own, a task holds a CPU and an actor does not.
    const remote = this.make(maker, name, kind, call);
    return remote && !kind && remote.holder === "remote" && !SIZING.some((key) => statedAt(remote.options, key))
      ? { ...remote, options: mappingOf(call, [unknownEntry(call)], []) }
      : remote;
  }

  private withOptions(call: Call, depth: number): Remote | undefined {
    const [receiver, { callee }] = [receiverOf(call), call];
    if (!receiver || callee.kind !== "attribute") return undefined;
    const base = this.remoteOf(receiver, depth + 1);
    const own = keywordTree(this.module, call);
    const has = (keys: readonly string[]): boolean => keys.some((key) => statedAt(own, key));
    const at = callee.nameAt;
    if (base) {
      this.resized.add(base);
      const facts = [...base.facts, ...this.record(own, base.holder)];
      return { ...base, at, options: overlay(base.options, own), facts, origin: call };
    }
    const holder = has(DEPLOYMENT_SIZING) ? "replica" : has(SIZING) ? "remote" : undefined;
    if (holder ?? openingIn(own)) this.resizesOthers = true;
    if (!holder) return undefined;
    const name = receiver.kind === "name" || receiver.kind === "attribute" ? receiver.name : clip(textOf(receiver), 40);
    const options = overlay(mappingOf(call, [unknownEntry(callee.object)], []), own);
    // Other libraries have an `.options` too, and none of theirs is followed by these.
    const isStarted = call.parent?.kind === "attribute" && /^(remote|bind)$/.test(call.parent.name);
    return { name, at, holder, options, facts: isStarted ? this.record(own, holder) : [], origin: call, foreign: true };
  }

  private remoteOf(expression: Expression, depth: number): Remote | undefined {
    if (expression.kind === "name")
      return expression.binding?.kind === "definition" ? this.definitionOf(expression) : undefined;
    if (expression.kind !== "call" || depth > LIMITS.depth) return undefined;
    if (!this.made.has(expression)) {
      this.made.set(expression, undefined);
      this.made.set(
        expression,
        methodOf(expression) === "options" ? this.withOptions(expression, depth) : this.wrap(expression),
      );
    }
    return this.made.get(expression);
  }
}
