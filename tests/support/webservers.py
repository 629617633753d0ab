"""Real web servers on loopback that answer 200 to everything but /missing, and write an access log.

    with Nginx(tmp_path) as server:
        server.get("/a", agent="Mozilla/5.0 ...")

`directive` is the server's own setting for its log's format; without one it writes its usual format.
"""

import http.client
import os
import signal
import socket
import subprocess
from pathlib import Path

from tests.support.needs import eventually, free_port, missing, program

BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:136.0) Gecko/20100101 Firefox/136.0"


class Server:
    def __init__(self, folder, directive=""):
        self.folder, self.directive, self.port = Path(folder), directive, free_port()
        self.log, self.config = self.folder / "access.log", self.folder / "server.conf"
        self.pid_file = self.folder / "server.pid"
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config.write_text(self.configuration())
        home = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder))
        with self.output().open("ab") as output, (self.folder / "errors").open("ab") as errors:
            self.process = subprocess.Popen(
                self.command(), stdout=output, stderr=errors, env=os.environ | home, start_new_session=True
            )
        eventually(self._listens)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(30)

    def output(self):
        return self.folder / "errors"

    def get(self, path, agent=BROWSER, client="127.0.0.1", method="GET", headers=None):
        """Make a request from a loopback address, and give its status."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, 30, (client, 0))
        try:
            connection.request(method, path, headers={"User-Agent": agent, **(headers or {})})
            response = connection.getresponse()
            response.read()
            return response.status
        finally:
            connection.close()

    def _listens(self):
        assert self.process.poll() is None, (self.folder / "errors").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Nginx(Server):
    """A `directive` names its format `custom`."""

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", self.config, "-e", "stderr"]

    def configuration(self):
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        return f"""
            daemon off; master_process off; pid {self.pid_file};
            events {{}}
            http {{
                {"".join(f"{kind}_temp_path {self.folder}/{kind};" for kind in kinds)}
                {self.directive}
                access_log {self.log} {"custom" if self.directive else "combined"};
                server {{
                    listen 127.0.0.1:{self.port};
                    location / {{ return 200 "ok"; }}
                    location /missing {{ return 404; }}
                }}
            }}"""

    def reopen(self):
        """Have it open its log anew, as logrotate does with `kill -USR1` and `pid_file`."""
        self.process.send_signal(signal.SIGUSR1)
        eventually(self.log.exists)


class Apache(Server):
    """A `directive` names its format `custom`."""

    MODULES = Path("/usr/lib/apache2/modules")
    COMBINED = r'LogFormat "%h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"" custom'

    def command(self):
        if not self.MODULES.exists():
            missing(f"Apache's modules in {self.MODULES}")
        return [program("apache2"), "-X", "-f", self.config]

    def configuration(self):
        modules = ("mpm_prefork", "authz_core", "alias")
        loads = "\n".join(f"LoadModule {name}_module {self.MODULES}/mod_{name}.so" for name in modules)
        return f"""
            {loads}
            ServerRoot {self.folder}
            ServerName www.example.com
            Listen 127.0.0.1:{self.port}
            PidFile {self.pid_file}
            ErrorLog {self.folder}/errors
            {self.directive or self.COMBINED}
            CustomLog {self.log} custom
            Redirect 404 /missing
            Redirect 200 /
        """


class Caddy(Server):
    def command(self):
        return [program("caddy"), "run", "--adapter", "caddyfile", "--config", self.config]

    def configuration(self):
        return f"""{{
            admin off
            auto_https off
        }}
        http://:{self.port} {{
            bind 127.0.0.1
            log {{
                output file {self.log}
                {self.directive}
            }}
            respond /missing 404
            respond "ok"
        }}
        """


class HAProxy(Server):
    """It captures the user agent only for a `directive`, as `%[var(txn.user_agent)]`."""

    def command(self):
        return [program("haproxy"), "-db", "-f", self.config]

    def output(self):
        return self.log

    def configuration(self):
        return f"""
            global
                maxconn 100
                nbthread 1
                log stdout format rfc3164 local0
            frontend site
                mode http
                bind 127.0.0.1:{self.port}
                timeout client 10s
                log global
                option dontlognull
                {self.directive or "option httplog"}
                http-request set-var(txn.user_agent) req.fhdr(user-agent)
                http-request return status 404 if {{ path /missing }}
                http-request return status 200
        """.rstrip(" ")
