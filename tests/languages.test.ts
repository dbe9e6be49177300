import { describe, expect, test } from "vitest";
import { type Files, lintFiles, lintText, project, read, rulesOf, run } from "./support/project.js";

const SPARK_WORKER = {
  "worker.yaml": "engine: spark\nreplicas: 2\nresources:\n  cpu_cores: 8\n  memory_gb: 32\n  gpu: 2\n",
};
const NODE = {
  "worker.yaml":
    "engine: yuanrong\nresources:\n  cpu_cores: 4\n  memory_gb: 8\n  ssd: 5\n  NPU/910B4/count: 4\n  NPU/910B4/HBM: 65536\n",
};
const FITS = ["feasible"];
const STRANDED = ["infeasible", "unplaceable"];

async function judged(files: Files) {
  const result = await lintFiles(files);
  return [...result.requests.map(({ verdict }) => verdict), ...rulesOf(result)];
}

/** The text of each finding. */
async function found(name: string, code: string) {
  const { findings } = await lintText(name, code);
  const lines = code.split(/\r?\n/);
  return findings
    .filter(({ rule }) => rule !== "unrecognized-file")
    .map(({ line, column, endColumn }) => lines[line - 1]?.slice(column - 1, endColumn - 1));
}

const BAD = '"spark.executor.memory", "4 gigs"';

describe("Spark settings", () => {
  test.each([
    ["A.scala", `val conf = new SparkConf()\n  .setAppName("a") // its name\n  .set(${BAD})`],
    ["A.scala", `val conf = new SparkConf().\n  set(${BAD}).\n  setAppName("a")`],
    ["A.scala", `val spark = SparkSession\n  .builder\n  .enableHiveSupport\n  .config(${BAD})\n  .getOrCreate`],
    ["A.scala", `import org.apache.spark.{SparkConf => Conf}\nval c = (new Conf) set (${BAD})`],
    ["A.scala", `new org.apache.spark.SparkConf(true).setAll(Seq("spark.executor.memory" -> "4 gigs"))`],
    ["A.scala", `SparkSession.builder().config(Map("spark.executor.memory" -> "4 gigs", "spark.executor.cores" -> 2))`],
    [
      "A.scala",
      `object Sizes { final val Heap = "4 gigs" }\nnew SparkConf().set(key = "spark.executor.memory", value = Sizes.Heap)`,
    ],
    [
      "A.scala",
      `object A:\n  def main(args: Array[String]): Unit =\n    val conf = SparkConf()\n    if args.isEmpty then\n      conf.set(${BAD})\n    end if`,
    ],
    [
      "A.scala",
      `class A[T](n: Int) extends B(n) with C {\n  private[x] lazy val c: SparkConf = {\n    val c = new SparkConf\n    c.set(${BAD})\n    c\n  }\n}`,
    ],
    ["A.scala", `def tune(conf: SparkConf): Unit = mode match {\n  case "big" => conf.set(${BAD})\n  case _ =>\n}`],
    ["A.scala", `val quote = '"'\nval q = s"\${m("}")} /* "\nconf.set(${BAD})`],
    ["A.scala", `var b = SparkSession.builder\nif (a) b = b.master("yarn")\nval builder = b\nbuilder.config(${BAD})`],
    ["A.java", `SparkConf conf = new SparkConf();\r\nconf.set(${BAD});\r\n`],
    [
      "A.java",
      `class A {\n  void f() { SparkSession.builder().config("spark.executor.memory", HEAP); }\n  static final String HEAP = "4 gigs";\n}`,
    ],
    ["A.java", `public static void main(String[] args) throws Exception {\n  new SparkConf().set(${BAD});\n}`],
    ["A.java", `class A {\n  private SparkConf c;\n  A() { this.c = new SparkConf();\n    c.set(${BAD}); }\n}`],
    [
      "A.java",
      `Map<String, Object> m = new HashMap<>();\nm.put(${BAD});\nSparkSession.builder().config(m).getOrCreate();`,
    ],
    ["A.java", `System.setProperty(${BAD});\nnew JavaSparkContext("spark://head:7077", "a");`],
    ["A.java", `new SparkLauncher().setMainClass("B").setConf(SparkLauncher.EXECUTOR_MEMORY, "4 gigs").launch();`],
    ["A.java", `new SparkLauncher().addSparkArg("--executor-memory", "4 gigs").launch();`],
    ["A.kt", `fun main() {\n  val conf = SparkConf().apply {\n    set(${BAD})\n  }\n}`],
    [
      "A.kt",
      `const val HEAP = "4 gigs"\nval s = SparkSession.builder()\n  .config(mapOf<String, Any>("spark.executor.memory" to HEAP))`,
    ],
    [
      "A.kt",
      `object Sizes { const val HEAP = "4 gigs" }\nfun main() { SparkConf().set("spark.executor.memory", Sizes.HEAP) }`,
    ],
    [
      "A.scala",
      `val c = new SparkConf\nMap("spark.executor.memory" -> "4 gigs").foreach { case (k, v) => c.set(k, v) }`,
    ],
    [
      "A.scala",
      `val m = mutable.Map[String, String]()\nm += ("spark.executor.memory" -> "4 gigs")\nnew SparkConf().setAll(m)`,
    ],
    [
      "A.scala",
      `object A {\n  val c = make("4 gigs")\n  def make(heap: String) = new SparkConf().set("spark.executor.memory", heap)\n}`,
    ],
  ])("%s: %s", async (name, code) => {
    expect(await found(name, code)).toEqual(['"4 gigs"']);
  });

  test.each([
    ["A.scala", `/* a /* nested */ new SparkConf().set(${BAD}) */\n// new SparkConf().set(${BAD})`],
    ["A.scala", `val help = """\n  new SparkConf().set(${BAD})\n"""`],
    ["A.java", `String help = """\n  new SparkConf().set(${BAD});\n  """;\n/* new SparkConf().set(${BAD}); */`],
    ["A.java", `import other.SparkConf;\nnew SparkConf().set(${BAD});`],
    ["A.scala", `val heap = "4 gigs"\ndef f(heap: String) = new SparkConf().set("spark.executor.memory", heap)`],
    ["A.scala", `val heap = "4 gigs"\nsizes.foreach { heap => new SparkConf().set("spark.executor.memory", heap) }`],
    [
      "A.scala",
      `class A { def h = "4 gigs"\n  def f() = new SparkConf().set("spark.executor.memory", h) }\nclass B extends A { override def h = "4g" }`,
    ],
    ["A.scala", `var heap = ""\nif (big) heap = "8g"\nnew SparkConf().set("spark.executor.memory", heap)`],
    [
      "A.scala",
      `new SparkConf().set("spark.executor.memory", s"\${size}g").set("spark.executor.cores", "%d" format n)`,
    ],
    ["A.java", `class A {\n  String heap = "";\n  void f() { new SparkConf().set("spark.executor.memory", heap); }\n}`],
    ["A.java", `new SparkConf().set("spark.executor.memory", "4" + unit).set("spark.executor.cores", "" + 7 / 2);`],
    ["A.java", `new SparkConf().set("spark.executor.memory", "4" "g");`],
    ["A.scala", `new SparkConf().set(${BAD}).remove("spark.executor.memory")`],
    ["A.scala", `new SparkConf().set(${BAD}) // resource-lint-disable-line spark-invalid-value`],
    ["A.java", `new SparkConf()\n  // resource-lint-disable-next-line\n  // On purpose.\n  .set(${BAD});`],
    ["A.java", `/* resource-lint-disable-file spark-invalid-value */\nnew SparkConf().set(${BAD});`],
  ])("nothing in %s: %s", async (name, code) => {
    expect(await found(name, code)).toEqual([]);
  });

  test.each([
    [
      "ASuite.scala",
      `test("a") {\n  val c = new SparkConf().set(${BAD})\n  intercept[SparkException] { new SparkContext(c) }\n}`,
    ],
    ["ASpec.scala", `it should "a" in {\n  an [Exception] should be thrownBy { new SparkConf().set(${BAD}) }\n}`],
    [
      "ATest.java",
      `class A { void a() { var c = new SparkConf().set(${BAD}); assertThrows(E.class, () -> start(c)); } }`,
    ],
    ["ATest.java", `class A { @Test(expected = E.class) void a() { new SparkConf().set(${BAD}); } }`],
    ["ATest.java", `class A { void a() { try { start(new SparkConf().set(${BAD})); fail(); } catch (E e) {} } }`],
    ["a_test.cpp", "TEST(A, B) { YR::InvokeOptions o; o.cpuLimit = 1; EXPECT_THROW(f.Options(o), YR::Exception); }"],
  ])("a test that expects a failure: %s %s", async (name, code) => {
    const { findings, skipped } = await lintFiles({ [name]: code });
    expect([findings, skipped]).toEqual([[], []]);
  });

  test("the tests beside such a test are still checked", async () => {
    const code = `class S {\n  test("a") { intercept[E] { f() } }\n  test("b") { new SparkConf().set(${BAD}) }\n}`;
    expect(await found("ASuite.scala", code)).toEqual(['"4 gigs"']);
  });

  test.each([
    ['val gb = 64\nSparkSession.builder.master("spark://a:7077").config("spark.executor.memory", s"${gb}g")', STRANDED],
    ['SparkSession.builder.master("spark://a:7077").config("spark.executor.cores", 8L)', FITS],
    ['val c = new SparkConf().set("spark.executor.cores", 9.toString)\nSparkSession.builder().config(c)', STRANDED],
    ['SparkSession.builder().config("spark.executor.cores", 2).config(load())', ["unknown"]],
    ['spark.conf.set("spark.executor.memory", "8g")', ["spark-set-too-late"]],
    ['new SparkConf().setMaster("local[2]")', []],
  ])("%s", async (code, expected) => {
    expect(await judged({ ...SPARK_WORKER, "A.scala": code })).toEqual(expected);
  });

  test("a Scala cell of a notebook", async () => {
    const cells = [{ cell_type: "code", source: ["%%scala\n", `new SparkConf().set(${BAD})`] }];
    expect(await judged({ "a.ipynb": { cells, metadata: {}, nbformat: 4 } })).toContain("spark-invalid-value");
  });
});

describe("a program under its launch", () => {
  const launch = (main: string) => ({
    "run.sh": `spark-submit --class ${main} --master spark://head:7077 --executor-memory 8g recommend.jar ratings.csv\n`,
  });
  const program = (rest: string, name = "Recommend") =>
    `object ${name} {\n  def main(args: Array[String]): Unit = {\n    val settings = new SparkConf()\n      .setAppName("recommend")\n      ${rest}\n    val sc = new SparkContext(settings)\n  }\n}\n`;
  const heap = '.set("spark.executor.memory", "2g")';

  test.each([
    ["Recommend", program(heap), ["spark-overridden-launch"]],
    ["Recommend", program(""), []],
    ["Recommend", program(heap.replace("set", "setIfMissing")), []],
    ["a.b.Recommend", `package a\npackage b\n${program('.setMaster("local[*]")')}`, ["spark-overridden-launch"]],
    ["other.Recommend", `package a\n${program(heap)}`, []],
    ["Recommend", program("") + program(heap, "Other"), []],
  ])("--class %s: %s", async (main, code, rules) => {
    expect(rulesOf(await lintFiles({ ...launch(main), "src/main/scala/Recommend.scala": code }))).toEqual(rules);
  });

  test.each([
    ["a.Job", "Job.java", `package a;\nclass Job { void run() { new SparkConf()${heap}; } }`],
    ["a.JobKt", "job.kt", `package a\nfun main() { SparkConf()${heap} }`],
  ])("--class %s", async (main, name, code) => {
    expect(rulesOf(await lintFiles({ ...launch(main), [name]: code }))).toEqual(["spark-overridden-launch"]);
  });
});

describe("resource profiles", () => {
  const outcome = async (files: Files) => {
    const result = await lintFiles({ ...SPARK_WORKER, ...files });
    return [result.requests.map(({ verdict, capacity }) => [verdict, capacity]), rulesOf(result)];
  };

  test.each([
    ["8g", 4, 0.5],
    ["64g", 4, 1],
    ["8g", 4, 2],
  ])("%s, %i cores and %d GPUs a task give what the request file gives", async (memory, cores, share) => {
    const executor = { memory, cores, resources: { gpu: { amount: 1, discoveryScript: "/gpus.sh" } } };
    const twin = await outcome({ "job.json": { executor, task: { cpus: 2, resources: { gpu: share } } } });
    const code = `var e = new ExecutorResourceRequests().memory("${memory}").cores(${cores}).resource("gpu", 1, "/gpus.sh", "");
new ResourceProfileBuilder().require(e).require(new TaskResourceRequests().cpus(2).resource("gpu", ${share})).build();`;
    expect([await outcome({ "A.scala": code }), await outcome({ "A.java": code })]).toEqual([twin, twin]);
  });

  test("a fix keeps a number a number", () => {
    const cwd = project({
      "A.scala": 'new ResourceProfileBuilder().require(new ExecutorResourceRequest("memory", 8, "", "")).build',
    });
    run(cwd, ["--fix", "--unsafe-fixes"]);
    expect(read(cwd, "A.scala")).toContain('("memory", 8192, "", "")');
  });
});

describe("openYuanrong", () => {
  const cpp = "YR::InvokeOptions opt;\n";
  test.each([
    [`${cpp}opt.cpu = 1000;\nopt.customResources["ssd"] = 1;`, FITS],
    [`${cpp}opt.customResources["NPU/.+/count"] = 5;`, STRANDED],
    [`${cpp}opt.customResources.insert({"ssd", 6});`, STRANDED],
    [`${cpp}opt.customResources["ssd"] = 1; opt.customResources.emplace("ssd", 6);`, FITS],
    [`${cpp}opt.customResources = {{"ssd", 1}, {"NPU/910B4/HBM", 1}};`, ["invalid", "triplet-incomplete"]],
    [`std::unordered_map<std::string, float> m{{"a", 0}}; m["ssd"] = 6;\n${cpp}opt.customResources = m;`, STRANDED],
    ["int main() { YR::InvokeOptions opt{.cpu = 5'000}; }", STRANDED],
    ["auto opt = std::make_shared<YR::InvokeOptions>();\nopt->memory = 9 * 1024;", STRANDED],
    [`#define CPU 5000\n${cpp}opt.cpu = CPU;`, STRANDED],
    [`namespace { constexpr int CPU = 5000; }\nvoid f() { ${cpp}opt.cpu = CPU; }`, STRANDED],
    [`${cpp}opt.cpu = 9000; f(opt); opt.cpu = 1000; f(opt);`, ["infeasible", "feasible", "unplaceable"]],
    [`${cpp}opt.cpu = 1000; auto copy = opt; copy.cpu = 9000; f(copy); f(opt);`, ["feasible", ...STRANDED]],
    [
      `${cpp}opt.cpu = 1000;\n#if 0\nopt.cpu = 9000;\n#endif\n// opt.cpu = 9000;\nputs(R"x(; opt.cpu = 9000;)x");`,
      FITS,
    ],
    [
      `${cpp}#ifdef A\nopt.customResources["NPU/.+/count"] = 1;\n#else\nopt.customResources["NPU/.+/HBM"] = 1;\n#endif`,
      ["unknown", "triplet-incomplete"],
    ],
    [`${cpp}opt.cpu = 2000; opt.cpuLimit = 1000;`, ["invalid", "yuanrong-limit"]],
    [`void size(YR::InvokeOptions &o) { o.cpu = n; }\nvoid f() { ${cpp}opt.cpuLimit = 400; size(opt); }`, ["unknown"]],
    ['opt.customResources["ssd"] = 6;', STRANDED],
    [`void big(YR::InvokeOptions &o) { o.cpu = 9000; }\nint main() { ${cpp}big(opt); f.Options(opt); }`, STRANDED],
    [
      `void big(YR::InvokeOptions o) { o.cpu = 9000; }\nint main() { ${cpp}opt.cpu = 1000; big(opt); f.Options(opt); }`,
      FITS,
    ],
    [`int main() { int n = 1000; { int n = 9000; } ${cpp}opt.cpu = n; }`, FITS],
    [`int n = 9000;\nvoid lower() { n = 1000; }\nvoid f() { ${cpp}opt.cpu = n; }`, ["unknown"]],
    [`int main() { int n = 9000; parse(text, n); ${cpp}opt.cpu = n; }`, ["unknown"]],
    [`${cpp}opt.cpu = 9000; read(&opt.cpu);`, ["unknown"]],
    [`${cpp}opt.cpu = 9000; int &cpu = opt.cpu; cpu = 1000;`, ["unknown"]],
    [`${cpp}opt.customResources["ssd"] = 6; fill(opt.customResources);`, ["unknown"]],
    [`int main() { ${cpp}opt.cpu = 9000; switch (k) { case 1: opt.cpu = 1000; break; } f.Options(opt); }`, ["unknown"]],
    [`${cpp}opt.AddAffinity(YR::ResourceRequiredAffinity(YR::LabelInOperator("zone", {"a"})));`, STRANDED],
    [`${cpp}opt.retryTimes = 1; other.cpu = 9000;`, []],
    ["rpc::InvokeOptions opt; opt.cpu = 9000;", []],
  ])("C++: %s", async (code, expected) => {
    expect(await judged({ ...NODE, "a.cpp": code })).toEqual(expected);
  });

  const map = 'HashMap<String, Float> m = new HashMap<>();\nm.put("ssd", 6.0f);\n';
  test.each([
    ['InvokeOptions o = new InvokeOptions.Builder().addCustomResource("ssd", 1.0f).cpu(1000).build();', FITS],
    [`${map}InvokeOptions.builder().customResources(m).build();`, STRANDED],
    [`${map}m.remove("ssd");\nInvokeOptions.builder().customResources(m).build();`, FITS],
    [`${map}if (a) m.put("ssd", 1f);\nInvokeOptions.builder().customResources(m).build();`, ["unknown"]],
    ['InvokeOptions.builder().customResources(Map.of("NPU/^910.*/count", 1f));', ["invalid", "triplet-regex"]],
    ['new InvokeOptions().setCustomResources(new HashMap<>() {{ put("ssd", 6f); }});', STRANDED],
    ['var o = new InvokeOptions();\no.getCustomResources().put("ssd", 6f);', STRANDED],
    [
      "InvokeOptions o = InvokeOptions.builder().cpu(9000).build();\nf(o);\no.setCpu(1000);\nf(o);",
      ["infeasible", "feasible", "unplaceable"],
    ],
    ["InvokeOptions o = load();\no.setCpu(9000);", STRANDED],
    ["new InvokeOptions().setCpu(big ? 2000 : 1000);", FITS],
    ["class A { static int big() { return 9000; } void f() { new InvokeOptions().setCpu(big()); } }", STRANDED],
    ['var o = new InvokeOptions();\nMap.of("ssd", 6f).forEach((k, v) -> o.addCustomResource(k, v));', STRANDED],
    ["new InvokeOptions(base).setMemory(1024);", ["unknown"]],
    [
      'List<LabelOperator> all = new ArrayList<>();\nall.add(new LabelOperator(OperatorType.LABEL_EXISTS, "a"));\nInvokeOptions.builder().addResourceAffinity(AffinityType.REQUIRED, all);',
      STRANDED,
    ],
    ["import io.other.InvokeOptions;\nnew InvokeOptions().setCpu(9000);", []],
  ])("Java: %s", async (code, expected) => {
    expect(await judged({ ...NODE, "A.java": code })).toEqual(expected);
  });

  test("a fix changes only the pattern", () => {
    const cwd = project({ "a.cc": `\ufeff${cpp}opt.customResources["NPU/^910.*/count"] = 1;\r\n` });
    run(cwd, ["--fix"]);
    expect(read(cwd, "a.cc")).toBe(`\ufeff${cpp}opt.customResources["NPU/910.*/count"] = 1;\r\n`);
  });
});
