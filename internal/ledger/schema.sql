CREATE TABLE signoff_schema (version INTEGER NOT NULL);
INSERT INTO signoff_schema VALUES (1);

CREATE TABLE signoff_records (
  seq          INTEGER PRIMARY KEY,
  chain        TEXT NOT NULL,
  recorded_at  INTEGER NOT NULL,
  time         INTEGER NOT NULL,
  event        TEXT NOT NULL,
  occurrence   INTEGER NOT NULL,
  kind         TEXT NOT NULL,
  outcome      TEXT NOT NULL,
  class        INTEGER NOT NULL,
  severity     TEXT NOT NULL,
  sandbox      TEXT NOT NULL,
  sandbox_name TEXT NOT NULL,
  process      TEXT NOT NULL,
  host         TEXT NOT NULL,
  port         INTEGER NOT NULL,
  method       TEXT NOT NULL,
  path         TEXT NOT NULL,
  rule         TEXT NOT NULL,
  detail       TEXT NOT NULL,
  line         TEXT NOT NULL
);
-- The event's hash covers its time. Leading with the time makes an import write near the end of the index.
CREATE UNIQUE INDEX signoff_records_once ON signoff_records (time, event, occurrence);
CREATE INDEX signoff_records_sandbox ON signoff_records (sandbox, time);
CREATE INDEX signoff_records_sandbox_name ON signoff_records (sandbox_name, time);
CREATE INDEX signoff_records_host ON signoff_records (host, time) WHERE host <> '';
-- Allowed actions are the bulk of a ledger, so no index could narrow a search for them.
CREATE INDEX signoff_records_denied ON signoff_records (time) WHERE outcome = 'denied';
CREATE INDEX signoff_records_kind ON signoff_records (kind, time) WHERE kind <> 'action';

CREATE TABLE signoff_links (
  seq            INTEGER PRIMARY KEY,
  chain          TEXT NOT NULL,
  recorded_at    INTEGER NOT NULL,
  agent          TEXT NOT NULL,
  manifest_id    TEXT NOT NULL,
  evidence       TEXT NOT NULL,
  verdict        TEXT NOT NULL,
  verdict_digest TEXT NOT NULL
);

CREATE TABLE signoff_linked (
  link   INTEGER NOT NULL,
  record INTEGER NOT NULL,
  PRIMARY KEY (link, record)
);
CREATE INDEX signoff_linked_record ON signoff_linked (record, link);
