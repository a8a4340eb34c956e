-- One row. checked: when the server was last seen to agree. backlog: messages still to read.
-- skipped: those the server would not give. missing, missing_since: how many places a resync
-- has yet to confirm, and since when. drift: the largest msg.id - msg.ts. remark: the source's.
-- overlap: whether some message is in two folders, as copies in an export may be.
-- loose: rows written to fts since it was last compacted.
CREATE TABLE state(
  checked REAL, problem TEXT, backlog INT DEFAULT 0, skipped INT DEFAULT 0,
  missing INT, missing_since REAL, settled INT DEFAULT 0, drift INT DEFAULT 0, remark TEXT,
  overlap INT DEFAULT 0, loose INT DEFAULT 0
) STRICT;
INSERT INTO state DEFAULT VALUES;

-- rank: which folder counts when a message is in several; NULL for a label.
-- digest: of the last survey that left nothing to do. edits: counts our own writes.
CREATE TABLE box(
  id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
  role TEXT NOT NULL, rank INT, excluded INT NOT NULL DEFAULT 0, listed INT NOT NULL DEFAULT 1,
  validity INT NOT NULL DEFAULT 0, digest BLOB, edits INT NOT NULL DEFAULT 0
) STRICT;

-- id: the first free integer from ts on, so that the text index is in date order. Never shown.
-- key: the id that tools show. folder: 0 while unknown. content: NULL until read.
-- thread, sender, list, topic, twin, message_id: 64-bit hashes.
CREATE TABLE msg(
  id INTEGER PRIMARY KEY, folder INT NOT NULL, flags INT NOT NULL, ts INT NOT NULL,
  size INT NOT NULL, key INT NOT NULL UNIQUE, content INT, thread INT, sender INT, list INT,
  topic INT, twin INT, message_id INT
) STRICT;
-- The trailing columns spare counts and statistics a visit to the table.
CREATE INDEX msg_folder ON msg(folder, id, flags);
CREATE INDEX msg_sender ON msg(sender, id, folder, flags, ts, size);
CREATE INDEX msg_thread ON msg(thread, id, folder, flags, ts);
CREATE INDEX msg_topic ON msg(topic, folder, flags, ts, size);
CREATE INDEX msg_twin ON msg(twin);
CREATE INDEX msg_wanted ON msg(id) WHERE flags & {WANTED};
CREATE INDEX msg_aside ON msg(id, folder, flags) WHERE flags & {ASIDE};
CREATE INDEX msg_mine ON msg(id, folder, flags) WHERE flags & {MINE};

-- How many messages have each folder and flags, so that counting by these alone takes no time.
CREATE TABLE tally(folder INT, flags INT, n INT, PRIMARY KEY(folder, flags)) STRICT, WITHOUT ROWID;
CREATE TRIGGER msg_added AFTER INSERT ON msg BEGIN
  INSERT INTO tally VALUES (new.folder, new.flags, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER msg_changed AFTER UPDATE OF folder, flags ON msg BEGIN
  UPDATE tally SET n = n - 1 WHERE (folder, flags) = (old.folder, old.flags);
  INSERT INTO tally VALUES (new.folder, new.flags, 1) ON CONFLICT DO UPDATE SET n = n + 1;
END;
CREATE TRIGGER msg_removed AFTER DELETE ON msg BEGIN
  UPDATE tally SET n = n - 1 WHERE (folder, flags) = (old.folder, old.flags);
END;

-- uid is -1 - msg while the place is in doubt: the server has stopped reporting it.
-- ghost: until this time the place is known to be over, though the server may lag.
CREATE TABLE loc(
  box INT, uid INT, msg INT NOT NULL, ghost REAL, PRIMARY KEY(box, uid)
) STRICT, WITHOUT ROWID;
CREATE INDEX loc_msg ON loc(msg, ghost);
CREATE VIEW place AS SELECT box, uid, msg FROM loc WHERE ghost IS NULL;

-- head: JSON, see content.Head. body: zlib of the readable text.
CREATE TABLE content(id INTEGER PRIMARY KEY, head TEXT NOT NULL, body BLOB NOT NULL) STRICT;
CREATE TABLE addr(id INTEGER PRIMARY KEY, email TEXT NOT NULL, name TEXT NOT NULL) STRICT;
-- fields: bits for To, Cc and Bcc.
CREATE TABLE rcpt(msg INT, addr INT, fields INT NOT NULL, PRIMARY KEY(msg, addr)) STRICT, WITHOUT ROWID;
CREATE INDEX rcpt_addr ON rcpt(addr, msg, fields);
-- Every Message-ID seen or referred to, and its thread.
CREATE TABLE ref(id INTEGER PRIMARY KEY, thread INT NOT NULL) STRICT;
CREATE INDEX ref_thread ON ref(thread);
-- embedded: a picture that the body shows. state: 0 until the documents job has been here.
CREATE TABLE file(
  msg INT NOT NULL, number INT NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL, size INT NOT NULL,
  embedded INT NOT NULL, state INT NOT NULL DEFAULT 0, document BLOB, UNIQUE(msg, number)
) STRICT;
CREATE INDEX file_state ON file(state, msg);

CREATE VIRTUAL TABLE fts USING fts5(
  body, subject, sender, to_, cc, bcc, list, filename, attached,
  content='', contentless_delete=1, tokenize=ascii
);
-- A first sync merges as little as it can, since a compaction follows it. A crisis merge is done
-- in one step, and would leave the file larger by the size of all that it merged.
-- Two blocks of pgsz fit a page beside the cipher's own bytes.
INSERT INTO fts(fts, rank) VALUES
  ('rank', 'bm25(1, 6, 4, 2, 1, 1, 1, 3, 0.5)'), ('hashsize', 33554432),
  ('automerge', 16), ('crisismerge', 64), ('pgsz', 3980);
