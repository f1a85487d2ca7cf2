BEGIN TRANSACTION;
CREATE TABLE signoff_schema (version INTEGER NOT NULL);
INSERT INTO signoff_schema VALUES(1);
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
INSERT INTO signoff_records VALUES(1,'2c0a449105a75f150819fd4500e58915234cad9597924aaefaceb6eca7c47aff',1791374400000,1790000000000,'2d21a0b4f7539e10ffab491d72c832766ac0a740dc23693d87658dd89d661585',1,'policy','',5019,'','sbx-1','sample','','',0,'','','','loaded revision 1','{"class_uid":5019,"time":1790000000000,"state":"loaded","unmapped":{"version":1},"container":{"uid":"sbx-1","name":"sample"},"metadata":{"uid":"evt-1"}}');
INSERT INTO signoff_records VALUES(2,'9f62156c62a093be912c9cf4f1235a098df4c9de34a99905add500c6f4a4d4c8',1791374400000,1790000001000,'8aa733ae02887385d7e1aed769a5cebcea6ec48aaf496af94990f8da0613ead3',1,'action','allowed',4001,'informational','sbx-1','sample','/usr/bin/curl','a.example',443,'','','a','','{"time":1790000001000,"class_uid":4001,"action":"Allowed","severity_id":1,"actor":{"process":{"name":"/usr/bin/curl"}},"dst_endpoint":{"domain":"a.example","port":443},"firewall_rule":{"name":"a"},"container":{"uid":"sbx-1","name":"sample"},"metadata":{"uid":"evt-2"}}');
INSERT INTO signoff_records VALUES(3,'2ac44d926068148bc9d5e3f8ce33656646198fd302a8c855ed6b78a7c3ebf768',1791374400000,1790000002000,'d2489f51a07414ecf5b2a37ef36c28847bc4b0f8da37c16511a4179a53cc9c57',1,'action','denied',4002,'','sbx-1','','','a.example',0,'PUT','/café''s','','','{"class_uid":4002,"time":1790000002000,"action":"Denied","http_request":{"http_method":"PUT","url":{"hostname":"a.example","path":"/caf\u00e9''s"}},"container":{"uid":"sbx-1"},"metadata":{"uid":"sbx-1"}}');
INSERT INTO signoff_records VALUES(4,'49bc886ba345e214993b4bd040e3837946c887658dca0af085b95d62a2bd81da',1791374400000,1790000002000,'d2489f51a07414ecf5b2a37ef36c28847bc4b0f8da37c16511a4179a53cc9c57',2,'action','denied',4002,'','sbx-1','','','a.example',0,'PUT','/café''s','','','{"class_uid":4002,"time":1790000002000,"action":"Denied","http_request":{"http_method":"PUT","url":{"hostname":"a.example","path":"/caf\u00e9''s"}},"container":{"uid":"sbx-1"},"metadata":{"uid":"sbx-1"}}');
INSERT INTO signoff_records VALUES(5,'2b159f59b6834aaea13032a19eceffbc69d4252caa4ede279a6b71f208afac64',1791374400000,1790000003000,'06e8b62a81a9f3fbf0bf36607b74c2138620a22880ab5cd9f915884ebbc44f9c',1,'anomaly','',2004,'high','sbx-1','','','',0,'','','','Sample finding','{"class_uid":2004,"time":1790000003000,"severity":"High","finding_info":{"title":"Sample finding"},"unmapped":{"score":0.50,"big":9591682591951308871,"small":1e-7},"container":{"uid":"sbx-1"},"metadata":{"uid":"evt-4"}}');
INSERT INTO signoff_records VALUES(6,'9989a4e1480224fce143af85d931838c227f1aa7d896d7f2eb0b5908b66cb374',1791374400000,1790000004000,'660d30837536037468237e7269a8b2a31e939ad29dacae4bcf071ce1971c6936',1,'action','allowed',1007,'','sbx-1','','/bin/sh','',0,'','','','','{"class_uid":1007,"time":1790000004000,"action":"Allowed","process":{"name":"/bin/sh"},"container":{"uid":"sbx-1"},"metadata":{"uid":"evt-5"}}');
INSERT INTO signoff_records VALUES(7,'8c2200cd48eabd9916248140555e6a4d44fa94dce3b2761becb140ab32f8f1d9',1791374400000,1790000005000,'c106ed709b6a4beddf28141acb45851fa43b8c4a05f67a2c124af4a73d9d4c21',1,'other','',0,'','','','','',0,'','','','','{"class_uid": 0, "time": 1790000005000, "message": "relay closed\t✓", "metadata": {}}');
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
INSERT INTO signoff_links VALUES(8,'6cbf4422b39c08535ef267a587dfdf6dc657b492388323a983650d42d2cefaff',1791374400000,'spiffe://example.org/agent/sample','01999999-0000-7000-8000-000000000001','sha256:eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee','pass','sha256:dddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddddd');
CREATE TABLE signoff_linked (
  link   INTEGER NOT NULL,
  record INTEGER NOT NULL,
  PRIMARY KEY (link, record)
);
INSERT INTO signoff_linked VALUES(8,1);
INSERT INTO signoff_linked VALUES(8,2);
INSERT INTO signoff_linked VALUES(8,3);
INSERT INTO signoff_linked VALUES(8,4);
INSERT INTO signoff_linked VALUES(8,5);
INSERT INTO signoff_linked VALUES(8,6);
INSERT INTO signoff_linked VALUES(8,7);
CREATE UNIQUE INDEX signoff_records_once ON signoff_records (time, event, occurrence);
CREATE INDEX signoff_records_sandbox ON signoff_records (sandbox, time);
CREATE INDEX signoff_records_sandbox_name ON signoff_records (sandbox_name, time);
CREATE INDEX signoff_records_host ON signoff_records (host, time) WHERE host <> '';
CREATE INDEX signoff_records_denied ON signoff_records (time) WHERE outcome = 'denied';
CREATE INDEX signoff_records_kind ON signoff_records (kind, time) WHERE kind <> 'action';
CREATE INDEX signoff_linked_record ON signoff_linked (record, link);
COMMIT;
