// The one way from a manifest or a chart's values to the engine that claims it.
import type { HelmValues, Unreadable } from "../../carriers/input.js";
import { duplicatesIn, isUnrendered, type KubeObject, type Manifest } from "../../carriers/kubernetes/objects.js";
import type { Outcome, ReadContext } from "../../carriers/reader.js";
import { hasHole } from "../../carriers/templates/unknowns.js";
import { DUPLICATE_KEYS } from "../../carriers/topics.js";
import { leaveGap, refuse } from "../../carriers/unreadable.js";
import { GAP } from "../../model/fact.js";
import { isTemplate, TEMPLATE_REASON } from "../../syntax/template.js";
import type { ChartReader, ObjectReader, Workers } from "./claims.js";

const VALUES_KIND = "helm-values";

interface Reading<Input> {
  readonly read: (input: Input, context: ReadContext) => Promise<Outcome>;
  readonly readUnreadable: (why: Unreadable, context: ReadContext) => Outcome;
}

/** A file that is not read leaves a gap, so that no job is blamed for the workers that it may hold. */
function giveUp(outcome: NonNullable<Outcome>, workers: Workers | undefined, context: ReadContext): Outcome {
  return workers ? leaveGap(outcome, workers, context) : outcome;
}

async function ownedBy({ owns }: ObjectReader, objects: readonly KubeObject[]): Promise<KubeObject[]> {
  const verdicts = await Promise.all(objects.map(async (object) => owns(object)));
  return objects.filter((_, index) => verdicts[index]);
}

export function objectReading(reader: ObjectReader, workers: Workers | undefined): Reading<Manifest> {
  const {
    kind,
    printed,
    ownsText = () => true,
    addsToOwner = () => false,
    takesTemplate = ({ node }) => !hasHole(node),
  } = reader;
  return {
    async read({ objects, owned, duplicates, masked = [] }, context) {
      const inOrder = [...objects, ...owned.filter(addsToOwner)].sort((a, b) => a.node.start - b.node.start);
      const [written, templates] = [await ownedBy(reader, inOrder), await ownedBy(reader, printed ? [] : masked)];
      const plain = written.filter(({ node }) => printed ?? !isUnrendered(node));
      const count = plain.length + templates.length;
      // Where only the masked text parses, what makes an object ours may be in one of its holes.
      const isHidden = count === 0 && objects.length === 0 && masked.length > 0 && ownsText(context.file.text);
      if (isHidden || count < written.length || !templates.every(takesTemplate))
        return giveUp({ skipped: TEMPLATE_REASON }, workers, context);
      if (count === 0) return undefined;
      const spans = plain.map(({ node }) => node);
      context.record(DUPLICATE_KEYS, duplicatesIn(spans, duplicates));
      for (const object of [...plain, ...templates]) await reader.read(object, context);
      return { kind };
    },
    readUnreadable(why, context) {
      if (!ownsText(context.file.text)) return undefined;
      return giveUp("fault" in why ? refuse(why.fault, kind, context) : why, workers, context);
    },
  };
}

export function chartReading(chart: ChartReader, workers: Workers | undefined): Reading<HelmValues> {
  return {
    async read({ document, duplicates }, context) {
      const { file } = context;
      const values = chart.findValues(document, context);
      if (!values) return undefined;
      const foreign = chart.describeForeign?.(values);
      if (foreign) {
        const reason = `${file.path} is for a chart that is not known`;
        if (workers) context.record(GAP, { ...workers, at: values, reason });
        return { skipped: `it holds ${foreign}; render it and pipe the text in` };
      }
      // A template may add workers. A chart that stands for no fixed workers is checked for what it does state.
      if (workers && isTemplate(file)) return leaveGap({ skipped: TEMPLATE_REASON }, workers, context);
      context.record(DUPLICATE_KEYS, duplicates);
      await chart.read(values, context);
      return { kind: VALUES_KIND };
    },
    readUnreadable(why, context) {
      if (!("fault" in why) || !chart.ownsText?.(context.file)) return undefined;
      return giveUp(refuse(why.fault, VALUES_KIND, context), workers, context);
    },
  };
}
