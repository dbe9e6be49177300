// In: an editor's messages. Out: the findings of a run over its unsaved texts, with fixes, hovers and completions.
import { dirname, sep } from "node:path";
import { TextDocument } from "vscode-languageserver-textdocument";
import {
  CodeActionKind,
  createConnection,
  DidChangeWatchedFilesNotification,
  type Position,
  TextDocuments,
  TextDocumentSyncKind,
} from "vscode-languageserver/node";
import { VERSION } from "../generated/version.js";
import type { Analysis } from "../run/analyse.js";
import type { LintOptions } from "../run/options.js";
import { displayPath } from "../workspace/files.js";
import { repositoryOf } from "../workspace/git.js";
import { codeActions, definition, hover, requestAt, requestsIn } from "./answers.js";
import { completions, type Typing } from "./completion.js";
import { openProject, type Project, toPath } from "./project.js";

/** Serves until the editor says to exit, or goes away. `options` holds the command's flags. */
export function serve(input: NodeJS.ReadableStream, output: NodeJS.WritableStream, options: LintOptions): void {
  const connection = createConnection(input, output);
  const documents = new TextDocuments(TextDocument);
  /** The projects, by their folder, or by the path of a file that is in no folder. */
  const projects = new Map<string, Project>();
  /** The last known kind and pools of each open file, which completion uses while the file does not parse. */
  const lastRead = new Map<string, Typing>();

  const holds = (root: string, path: string): boolean =>
    (path + sep).startsWith(root.endsWith(sep) ? root : root + sep);

  function addFolder(uri: string): void {
    const cwd = toPath(uri)?.replace(/(?<=[^/\\:])[/\\]$/, "");
    if (cwd === undefined || [...projects.keys()].some((root) => holds(root, cwd))) return;
    for (const root of projects.keys()) if (holds(cwd, root)) removeProject(root);
    const project = openProject({ ...options, cwd, paths: ["."] }, connection);
    projects.set(cwd, project);
    for (const document of documents.all()) {
      const path = toPath(document.uri);
      if (path !== undefined && holds(cwd, path)) project.edit(path, document.getText());
    }
  }

  function removeProject(root: string): void {
    projects.get(root)?.close();
    projects.delete(root);
  }

  /** A file outside the editor's folders brings in its repository, or else is checked by itself. */
  function projectOf(path: string): Project {
    const known = [...projects].find(([root]) => holds(root, path))?.[1];
    if (known) return known;
    const repository = repositoryOf(dirname(path));
    const rules = { ...options.rules, "unrecognized-file": "off" } as const;
    const scope = repository ? { cwd: repository, paths: ["."] } : { cwd: dirname(path), paths: [path], rules };
    const project = openProject({ ...options, ...scope }, connection);
    projects.set(repository ?? path, project);
    return project;
  }

  async function answer<Place, Answer>(
    uri: string,
    reply: (analysis: Analysis, path: string, place: Place) => Answer | Promise<Answer>,
    place: Place,
  ): Promise<Answer | null> {
    const path = toPath(uri);
    const analysis = path === undefined ? undefined : await projectOf(path).analysis();
    return path !== undefined && analysis ? reply(analysis, path, place) : null;
  }

  function remember(analysis: Analysis, path: string, position: Position): Typing {
    const last = lastRead.get(path);
    const shown = displayPath(analysis.cwd, path);
    const nearest = requestAt(requestsIn(analysis, path), path, position, Infinity);
    const served = nearest.flatMap(({ assessment }) => assessment.served);
    const read = {
      kind: analysis.files.find((file) => file.path === shown)?.kind ?? last?.kind,
      pools: served.length > 0 ? served : (last?.pools ?? []),
    };
    lastRead.set(path, read);
    return read;
  }

  connection.onInitialize(({ workspaceFolders, rootUri, capabilities: { workspace } }) => {
    connection.onInitialized(() => {
      for (const uri of workspaceFolders?.map((folder) => folder.uri) ?? [rootUri ?? ""]) addFolder(uri);
      if (workspace?.didChangeWatchedFiles?.dynamicRegistration)
        connection.client
          .register(DidChangeWatchedFilesNotification.type, { watchers: [{ globPattern: "**/*" }] })
          .catch(() => {});
      if (!workspace?.workspaceFolders) return;
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        for (const { uri } of removed) removeProject(toPath(uri) ?? "");
        for (const { uri } of added) addFolder(uri);
      });
    });
    return {
      serverInfo: { name: "resource-lint", version: VERSION },
      capabilities: {
        textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental },
        codeActionProvider: { codeActionKinds: [CodeActionKind.QuickFix] },
        hoverProvider: true,
        definitionProvider: true,
        completionProvider: { triggerCharacters: ['"', "/"] },
        workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
      },
    };
  });

  documents.onDidChangeContent(({ document }) => {
    const path = toPath(document.uri);
    if (path !== undefined) projectOf(path).edit(path, document.getText());
  });
  // A completion usually comes when the text no longer parses.
  documents.onDidOpen(({ document: { uri } }) => {
    setImmediate(() => void answer(uri, remember, { line: 0, character: 0 }));
  });
  documents.onDidClose(({ document }) => {
    const path = toPath(document.uri) ?? "";
    lastRead.delete(path);
    if (projects.has(path)) removeProject(path);
    for (const [root, project] of projects) if (holds(root, path)) project.edit(path, undefined);
  });
  connection.onDidChangeWatchedFiles(({ changes }) => {
    for (const path of changes.flatMap(({ uri }) => toPath(uri) ?? []))
      for (const [root, project] of projects)
        if (holds(root, path) && !/[/\\](\.git|node_modules)[/\\]/.test(path)) project.changed(path);
  });

  connection.onCodeAction(({ textDocument: { uri }, range }) => answer(uri, codeActions, range));
  connection.onHover(({ textDocument: { uri }, position }) => answer(uri, hover, position));
  connection.onDefinition(({ textDocument: { uri }, position }) => answer(uri, definition, position));
  connection.onCompletion(async ({ textDocument: { uri }, position }) => {
    const [document, path] = [documents.get(uri), toPath(uri)];
    if (!document || path === undefined) return [];
    const analysis = await projectOf(path).analysis();
    const { kind, pools = [] } = analysis ? remember(analysis, path, position) : {};
    const all = pools.length > 0 ? pools : (analysis?.clusters.flatMap((cluster) => cluster.pools) ?? []);
    return completions(path, document, position, { kind, pools: all });
  });

  documents.listen(connection);
  connection.listen();
}
