"""A protocol client for the installed `msfix-lsp`. The benchmark uses it too."""

import json
import queue
import subprocess
import threading

from tests.command import MSFIX, environment


class Client:
    def __init__(self, folder, *, options=None, encodings=None, **variables):
        self.process = subprocess.Popen(
            [f"{MSFIX}-lsp"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment(**variables)
        )
        self.notifications, self._inbox, self._count, self._versions = [], queue.Queue(), 0, {}
        threading.Thread(target=self._read, daemon=True).start()
        capabilities = {"general": {"positionEncodings": encodings}} if encodings else {}
        start = {"processId": None, "rootUri": folder.as_uri(), "initializationOptions": options}
        self.ask("initialize", capabilities=capabilities, **start)
        self.tell("initialized")

    def _read(self):
        while (line := self.process.stdout.readline()).startswith(b"Content-Length"):
            while self.process.stdout.readline().strip():
                pass
            self._inbox.put(json.loads(self.process.stdout.read(int(line.split()[1]))))

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def tell(self, method, **params):
        self._send(method=method, params=params)

    def ask(self, method, **params):
        self._count += 1
        self._send(id=self._count, method=method, params=params or None)
        while (message := self._inbox.get(timeout=120)).get("id") != self._count:
            self.notifications.append(message)
        return message["result"]

    def type(self, path, text):
        """Open the file with that text, or change it."""
        version = self._versions[path] = self._versions.get(path, 0) + 1
        document = {"uri": path.as_uri(), "version": version}
        if version == 1:
            self.tell("textDocument/didOpen", textDocument={**document, "languageId": "python", "text": text})
        else:
            self.tell("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def about(self, method, path, **params):
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99_999, "character": 0}}
        return self.ask(f"textDocument/{method}", textDocument={"uri": path.as_uri()}, **(params or {"range": whole}))

    def actions(self, path, **context):
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 99_999, "character": 0}}
        found = self.about("codeAction", path, range=whole, context={"diagnostics": [], **context})
        return {each["title"]: each["edit"]["changes"][path.as_uri()] for each in found}

    def published(self, path):
        """Every list of diagnostics so far, once the server has nothing left to do."""
        self.about("inlayHint", path)
        sent = (each["params"] for each in self.notifications if each["method"] == "textDocument/publishDiagnostics")
        return [each["diagnostics"] for each in sent if each["uri"] == path.as_uri()]

    def close(self):
        self.ask("shutdown")
        self._send(method="exit")
        self.process.stdin.close()
        return self.process.wait(30)
