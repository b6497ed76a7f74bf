const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const watcher = workspace.createFileSystemWatcher("**/*.{ce,cm,toml}");

/** @type {LanguageClient | undefined} */
let client;

function start() {
  const settings = workspace.getConfiguration("pit");
  const server = { command: settings.get("path", "pit"), args: ["lsp"] };
  client = new LanguageClient("pit", "Pit", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "pit" })),
    initializationOptions: { inlayHints: settings.get("inlayHints") },
    synchronize: { fileEvents: watcher },
  });
  return client.start();
}

async function stop() {
  if (client?.isRunning()) await client.stop();
}

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  const restarter = workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("pit") && stop().then(start));
  context.subscriptions.push(watcher, restarter);
  return start();
};

exports.deactivate = stop;
