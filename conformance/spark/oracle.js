import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const FIND_JARS = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])";
const OPENED = ["java.lang", "java.lang.invoke", "java.nio", "java.net", "java.util", "sun.nio.ch"];

/** Starts Oracle.java on pyspark's jars. It runs a standalone master, with no workers, on 127.0.0.1. */
export async function startOracle(directory) {
  const home = execFileSync(process.env.PYTHON ?? "python3", ["-c", FIND_JARS], { encoding: "utf8" }).trim();
  const flags = [
    ...OPENED.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    ...["-XX:TieredStopAtLevel=1", "-Xmx2g", `-Djava.io.tmpdir=${directory}`, "-cp", join(home, "jars", "*")],
  ];
  const child = spawn("java", [...flags, fileURLToPath(new URL("Oracle.java", import.meta.url))], {
    cwd: directory,
    env: { PATH: process.env.PATH, SPARK_LOCAL_IP: "127.0.0.1", SPARK_LOCAL_HOSTNAME: "127.0.0.1" },
  });
  let log = "";
  child.on("error", (error) => (log += error.message));
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-3000)));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const next = async () => {
    const { done, value } = await lines.next();
    if (done) throw new Error(`Spark's JVM ended early:\n${log}`);
    return JSON.parse(value);
  };
  const { master, version } = await next();
  return {
    master,
    version,
    ask(question) {
      child.stdin.write(`${JSON.stringify(question)}\n`);
      return next();
    },
    stop: () =>
      new Promise((resolve) => (child.exitCode === null ? child.on("close", resolve).stdin.end() : resolve())),
  };
}
