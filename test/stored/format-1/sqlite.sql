PRAGMA application_id = 1953524078;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE counts (
    bucket INTEGER, key TEXT, amount INTEGER NOT NULL, PRIMARY KEY (bucket, key)
  ) WITHOUT ROWID;
INSERT INTO "counts" VALUES(1798282800000,'["find_note",2,"clerk","calls"]',2);
INSERT INTO "counts" VALUES(1798282800000,'["find_note",2,"clerk","error:schema_mismatch"]',1);
INSERT INTO "counts" VALUES(1798282800000,'["find_note",2,"clerk","run_mismatches"]',1);
CREATE TABLE entries (
    kind TEXT, id TEXT, text TEXT NOT NULL, expires_at INTEGER NOT NULL, PRIMARY KEY (kind, id)
  );
INSERT INTO "entries" VALUES('deploy','1ji8duok1jd0r','{"id":"1ji8duok1jd0r","newest":{"find_note":3}}',1832844789716);
INSERT INTO "entries" VALUES('bundle','edbbad0186f6032d','{"id":"edbbad0186f6032d","pins":{"find_note":2},"checkpoint":{"format":1,"renderer":1,"tool_format":"openai-chat","scheme":"suffix","strict":true,"pins":{"find_note":2},"hashes":{"find_note":"cf859a0972c7ebf3ab944e1018520c2b"}}}',1802086389723);
INSERT INTO "entries" VALUES('lease','088841d8-dc4c-459d-ad8c-fd9eaaea5ee3','{"bundle":"edbbad0186f6032d","agent":"clerk","expires_at":1799494389733}',1799494389733);
INSERT INTO "entries" VALUES('sequence','997c90ae-f4e6-40d4-8aa9-bf6fb43644af','4',1798889589733);
CREATE TABLE marks (key TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "marks" VALUES('["find_note",2,"clerk","calls"]',1798284789733);
INSERT INTO "marks" VALUES('deploy:1ji8duok1jd0r',1798284789733);
CREATE TABLE routing (revision INTEGER NOT NULL, text TEXT NOT NULL);
INSERT INTO "routing" VALUES(1798284790675,'{"table":{"find_note":{"3":{"killed":"temporary"}}},"history":[{"tool":"find_note","schema_version":3,"from":{"killed":null},"to":{"killed":"temporary"},"by":"operator","at":"2026-12-26T11:33:10.674Z"}]}');
CREATE TABLE spans (through INTEGER PRIMARY KEY, since INTEGER NOT NULL);
INSERT INTO "spans" VALUES(1798284789733,1798284789716);
CREATE INDEX entries_by_expiry ON entries (expires_at);
COMMIT;
