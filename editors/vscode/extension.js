const os = require("os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  // These settings have machine scope, so an opened folder cannot set them.
  const settings = vscode.workspace.getConfiguration("msfix");
  // Not in the workspace, because Windows looks for a command in the current folder first.
  const server = { command: settings.get("path"), options: { cwd: os.homedir() } };
  client = new LanguageClient("msfix", server, {
    documentSelector: ["python", "yaml", "json"].map((language) => ({ scheme: "file", language })),
    initializationOptions: { allowPlugins: settings.get("allowPlugins"), plugins: settings.get("plugins") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
