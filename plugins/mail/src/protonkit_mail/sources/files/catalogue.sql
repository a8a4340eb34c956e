-- One row. validity: what the UIDs are good for. edition: counts the changes.
CREATE TABLE state(validity INT NOT NULL, edition INT NOT NULL) STRICT;
INSERT INTO state VALUES (1 + abs(random() % 2000000000), 0);

-- path: below the export. stamp: of all its files, once they have all been read.
-- written: when its mail was exported. unreadable counts files, and shut the directories and links
-- that cannot be opened.
CREATE TABLE dir(
  id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, stamp INT, written REAL, unreadable INT,
  shut INT
) STRICT;
CREATE TABLE box(dir INT, name TEXT, kind TEXT, PRIMARY KEY(dir, name, kind)) STRICT, WITHOUT ROWID;

-- A copy of a message: see messages.Found. A changed file's copies get new UIDs.
CREATE TABLE item(
  uid INTEGER PRIMARY KEY AUTOINCREMENT, dir INT NOT NULL, file BLOB NOT NULL, stamp INT NOT NULL,
  start INT NOT NULL, length INT NOT NULL, precedence INT NOT NULL, id TEXT NOT NULL,
  received INT NOT NULL, size INT NOT NULL, unread INT NOT NULL, starred INT NOT NULL,
  conversation TEXT NOT NULL, origin TEXT NOT NULL
) STRICT;
CREATE INDEX item_file ON item(dir, file, stamp);
-- While a directory is read: its files that have been seen.
CREATE TABLE seen(file BLOB, stamp INT, PRIMARY KEY(file, stamp)) STRICT, WITHOUT ROWID;
CREATE TABLE filed(box TEXT, uid INT, PRIMARY KEY(box, uid)) STRICT, WITHOUT ROWID;
-- Copies that give way to one with a higher precedence.
CREATE TABLE outranked(uid INTEGER PRIMARY KEY) STRICT;
