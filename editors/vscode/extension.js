const { execFile } = require("node:child_process");
const { homedir } = require("node:os");
const { promisify } = require("node:util");
const { commands, window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const watcher = workspace.createFileSystemWatcher("**/*.{ce,cm,toml}");
const outputChannel = window.createOutputChannel("Pit", { log: true });

/** @type {LanguageClient | undefined} */
let client;
/** A client cannot be stopped while it starts, so each restart waits for the last. */
let lastRestart = Promise.resolve();

function restart() {
  lastRestart = lastRestart.then(stop).then(start).catch(report);
  return lastRestart;
}

async function start() {
  const settings = workspace.getConfiguration("pit");
  const command = settings.get("path", "pit").replace(/^~(?=\/)/, homedir);
  // The client's own message for a missing executable does not say what to do.
  await promisify(execFile)(command, ["--version"]);
  const server = { command, args: ["lsp"] };
  client = new LanguageClient("pit", "Pit", server, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "pit" })),
    initializationOptions: { inlayHints: settings.get("inlayHints") },
    synchronize: { fileEvents: watcher },
    outputChannel,
  });
  await client.start();
}

async function stop() {
  if (client?.isRunning()) await client.stop();
}

/** @param {Error} error */
function report(error) {
  const message = `Cannot start pit (${error.message}). Install it, or give its path in the setting pit.path.`;
  window
    .showErrorMessage(message, "Open the setting")
    .then((chosen) => chosen && commands.executeCommand("workbench.action.openSettings", "pit.path"));
}

/** @param {import("vscode").ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    watcher,
    outputChannel,
    commands.registerCommand("pit.restart", restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("pit") && restart()),
  );
  return restart();
};

exports.deactivate = () => lastRestart.then(stop);
