import fc from "fast-check";
import { expect, test } from "vitest";
import { parseProperties } from "../../src/syntax/properties.js";
import { lintText, read, ROOT, rulesOf } from "../support/project.js";
import { expectSpansInside, fuzzing } from "../support/spans.js";

const TABLES: { fields?: object }[] = Object.values(JSON.parse(read(ROOT, "tables/spark.json")).tables);
const KNOWN_KEYS = TABLES.flatMap(({ fields = {} }) => Object.keys(fields));
const RESOURCE_KEYS = ["executor", "task", "driver"].flatMap((owner) =>
  ["gpu.amount", "gpu.vendor", "gpu", "__proto__.amount", "a.b/c.amount"].map(
    (rest) => `spark.${owner}.resource.${rest}`,
  ),
);
const key = fc.constantFrom(...KNOWN_KEYS, ...RESOURCE_KEYS, "spark.executor.memmory");
const value = fc.oneof(
  fc.constantFrom(
    ..."0 1 4 -1 0.5 1e300 1e-9 NaN 4g 1.5g 30s true false yarn cluster local[2] k8s://a spark://a".split(" "),
  ),
  key.map((name) => `\${${name}}`),
  fc.string({ unit: "binary", maxLength: 6 }),
);
const pairs = fc.uniqueArray(fc.tuple(key, value), { maxLength: 8, selector: ([name]) => name });
const soup = (...pieces: string[]) =>
  fc
    .array(fc.oneof(key, value, fc.constantFrom(...pieces), fc.constantFrom(...pieces)), { maxLength: 30 })
    .map((all) => all.join(""));

const json = JSON.stringify;
const SOURCES: [string, fc.Arbitrary<string>][] = [
  ["spark-defaults.conf", soup("\n", "\r", "\r\n", " ", "=", ":", "\\", "\\u00", "#", "\ufeff", "😀")],
  ["spark-defaults.conf", pairs.map((all) => all.map((pair) => pair.join(" ")).join("\n"))],
  [
    "run.sh",
    soup(" ", " --conf ", "=", " --executor-memory ", " $X ", "'", " a.py ", " --properties-file ").map(
      (words) => `spark-submit ${words}`,
    ),
  ],
  [
    "job.py",
    pairs.map(
      (all) =>
        `from pyspark import SparkConf\nSparkConf()${all.map((pair) => `.set(${json(pair).slice(1, -1)})`).join("")}`,
    ),
  ],
  [
    "job.json",
    fc
      .tuple(
        pairs,
        fc.dictionary(fc.constantFrom("cores", "memory", "gpu"), fc.oneof(value, fc.jsonValue({ maxDepth: 1 }))),
      )
      .map(([conf, map]) => json({ conf: Object.fromEntries(conf), executorResources: map, taskResources: map })),
  ],
  [
    "pi.yaml",
    fc
      .tuple(pairs, fc.jsonValue({ maxDepth: 1 }))
      .map(
        ([conf, odd]) =>
          `kind: SparkApplication\nspec: ${json({ sparkConf: Object.fromEntries(conf), executor: { memory: odd, gpu: odd }, driver: odd })}`,
      ),
  ],
  [
    "yarn-site.xml",
    soup(
      "<property>",
      "</property>",
      "<name>yarn.scheduler.maximum-allocation-mb</name>",
      "<value>",
      "</value>",
      "<",
      "&",
      "&#x110000;",
      "<!--",
      "<![CDATA[",
      "]]>",
      "<a/>",
      "</configuration>",
    ).map((text) => `<configuration>${text}`),
  ],
];

test.each(SOURCES)("any %s is read without a crash, with every span inside it", async (name, text) => {
  await fc.assert(
    fc.asyncProperty(text, async (content) => expectSpansInside(await lintText(name, content))),
    fuzzing(30),
  );
});

test("the order of keys changes no finding and no figure", async () => {
  const outcome = async (all: string[][]) => {
    const result = await lintText("job.json", json({ conf: Object.fromEntries(all) }));
    return [rulesOf(result).sort(), result.requests.map((one) => [one.tasksPerExecutor, one.containerMemoryMiB])];
  };
  await fc.assert(
    fc.asyncProperty(pairs, async (all) => {
      expect(await outcome(all.toReversed())).toEqual(await outcome(all));
    }),
    fuzzing(20),
  );
});

test("escaped keys and values come back as they were", () => {
  const escape = (text: string) =>
    text.replace(/[^a-z]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const text = fc.string({ unit: "binary" });
  fc.assert(
    fc.property(fc.array(fc.tuple(text, text)), (all) => {
      const written = all.map(([name, content]) => `k${escape(name)} = ${escape(content)}v`).join("\r");
      const { properties } = parseProperties({
        path: "a",
        absolutePath: "/a",
        text: written,
        bom: false,
        encoding: "utf-8",
      });
      expect(properties.map((one) => [one.name, one.value.value])).toEqual(
        all.map(([name, content]) => [`k${name}`, `${content}v`]),
      );
    }),
    fuzzing(200),
  );
});
