# Local, and one public API that can only be read.
version: 1
# With the nine paths of OpenShell's baseline listed, start-up adds none.
filesystem_policy:
  read_only: [/usr, /bin, /lib, /etc, /app, /var/log, /proc, /dev/urandom]
  read_write: [/sandbox, /tmp, /dev/null]
landlock:
  compatibility: hard_requirement
network_policies:
  # A service of your own on the gateway's machine, such as a document store. Set its port.
  local_service:
    endpoints:
      - {host: host.openshell.internal, port: 8080, protocol: rest, enforcement: enforce, access: read-write}
    binaries: [{path: /usr/local/bin/node}, {path: /usr/bin/node}, {path: "/usr/local/bin/python3*"}, {path: "/usr/bin/python3*"}]
  espn:
    endpoints:
      - {host: site.api.espn.com, port: 443, protocol: rest, enforcement: enforce, access: read-only}
    binaries: [{path: /usr/local/bin/node}, {path: /usr/bin/node}, {path: "/usr/local/bin/python3*"}, {path: "/usr/bin/python3*"}]
