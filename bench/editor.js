import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createMessageConnection } from "vscode-languageserver/node";
import { workerFiles } from "./inputs.js";

const worker = (gpus) => `resources:\n  gpu: ${gpus}\n`;

/** Worker files, and a job that only the pool in large.yaml can run. */
export function editedProject(directory, count) {
  workerFiles(directory, count);
  writeFileSync(join(directory, "large.yaml"), worker(16));
  writeFileSync(join(directory, "job.json"), '{"name": "train", "resources": {"gpu": 16}}\n');
}

/** Starts a language server on a folder, for the time that `use` runs. */
async function withServer([program, ...args], directory, use) {
  const server = spawn(program, args);
  const connection = createMessageConnection(server.stdout, server.stdin);
  connection.listen();
  try {
    const rootUri = pathToFileURL(directory).href;
    await connection.sendRequest("initialize", { processId: null, rootUri, capabilities: {} });
    await connection.sendNotification("initialized", {});
    return await use(connection);
  } finally {
    connection.dispose();
    server.kill();
  }
}

/** Opens a file with the first text, and gives the seconds from each further one until `wait` is over. */
async function timeChanges(connection, path, texts, wait) {
  const uri = pathToFileURL(path).href;
  const times = [];
  for (const [version, text] of texts.entries()) {
    const start = performance.now();
    await (version === 0
      ? connection.sendNotification("textDocument/didOpen", { textDocument: { uri, languageId: "", version, text } })
      : connection.sendNotification("textDocument/didChange", {
          textDocument: { uri, version },
          contentChanges: [{ text }],
        }));
    await wait(uri);
    times.push((performance.now() - start) / 1000);
  }
  return times.slice(1);
}

/** Seconds from each edit of large.yaml until the job's diagnostics change, over the real protocol. */
export function editTimes(command, directory, turns) {
  const texts = Array.from({ length: turns + 1 }, (_, version) => worker(version % 2 ? 16 : 1));
  return withServer(command, directory, (connection) => {
    let heard;
    connection.onNotification("textDocument/publishDiagnostics", (sent) => sent.uri.endsWith("job.json") && heard());
    return timeChanges(connection, join(directory, "large.yaml"), texts, () => new Promise((done) => (heard = done)));
  });
}

/** Seconds from each edit of any file until a hover is answered, which waits for the project to be checked again. */
export function answerTimes(command, directory, path, texts) {
  return withServer(command, directory, (connection) =>
    timeChanges(connection, path, texts, (uri) =>
      connection.sendRequest("textDocument/hover", { textDocument: { uri }, position: { line: 0, character: 0 } }),
    ),
  );
}
