PRAGMA foreign_keys = OFF;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE projects (id INTEGER PRIMARY KEY, name TEXT NOT NULL, dir TEXT NOT NULL);
INSERT INTO "projects" VALUES(1,'demo','');
COMMIT;
