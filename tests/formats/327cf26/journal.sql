BEGIN TRANSACTION;
CREATE TABLE answers (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT, 
	session TEXT, 
	used TEXT NOT NULL, 
	stored TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_answers PRIMARY KEY (id)
);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	owner TEXT NOT NULL, 
	agent TEXT, 
	task TEXT, 
	action TEXT NOT NULL, 
	refused BOOLEAN NOT NULL, 
	namespace TEXT, 
	memory TEXT, 
	detail TEXT NOT NULL, 
	CONSTRAINT pk_audit PRIMARY KEY (id)
);
CREATE TABLE derivations (
	memory TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	CONSTRAINT pk_derivations PRIMARY KEY (memory, origin)
);
CREATE TABLE edits (
	id TEXT NOT NULL, 
	run TEXT NOT NULL, 
	batch TEXT NOT NULL, 
	source TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT, 
	unit TEXT NOT NULL, 
	fixes TEXT NOT NULL, 
	state TEXT NOT NULL, 
	"before" TEXT, 
	before_hash TEXT, 
	"after" TEXT NOT NULL, 
	emptied BOOLEAN NOT NULL, 
	undoes TEXT, 
	CONSTRAINT pk_edits PRIMARY KEY (id)
);
INSERT INTO "edits" VALUES('20270102152506170517-3b552d58e5-0000000','cefebb90c5','20270102152506170517-3b552d58e5','/tmp/memtend-formats/memory','',NULL,'/tmp/memtend-formats/memory/MEMORY.md','37faca2ff936','done','{"text": "# Memory\n\n- [Ferry](ferry.md): the timetable\n- [Boat](boat.md): the timetable\n", "mode": 420}',NULL,'{"text": "# Memory\n\n- [Boat](boat.md): the timetable\n", "mode": 420}',0,NULL);
INSERT INTO "edits" VALUES('20270102152506170517-3b552d58e5-0000001','cefebb90c5','20270102152506170517-3b552d58e5','/tmp/memtend-formats/memory','',NULL,'/tmp/memtend-formats/memory/ferry.md','37faca2ff936','done','{"text": "The ferry to Troms\u00f8 leaves from pier four on weekdays.\n", "mode": 420}',NULL,'null',0,NULL);
INSERT INTO "edits" VALUES('20270102152506222701-9fff6601c7-0000000','4c6718881d','20270102152506222701-9fff6601c7','/tmp/memtend-formats/notes.md','',NULL,'/tmp/memtend-formats/notes.md','3c9bdb06f65c','done','{"text": "# Kiln\r\n\r\n* The kiln cools overnight.\r\n* Glaze dries in a day. \r\n* The kiln cools overnight.", "mode": 420}',NULL,'{"text": "# Kiln\r\n\r\n* The kiln cools overnight.\r\n* Glaze dries in a day. ", "mode": 420}',0,NULL);
INSERT INTO "edits" VALUES('20270102152506294449-d58bb3f82f-0000000','b15ed52279','20270102152506294449-d58bb3f82f','/tmp/memtend-formats/notes.jsonl','',NULL,'/tmp/memtend-formats/notes.jsonl','74b0220beded','done','{"text": "{\"id\": 1, \"text\": \"Bees winter in the east hive.\", \"tags\": [\"bees\"]}\n{\"id\":2,\"text\":\"Honey is sold in 250 g jars \\u2014 never tubs.\"}\n{ \"id\": 3, \"text\": \"Bees winter in the east hive.\", \"tags\": [\"bees\"] }\n", "mode": 420}',NULL,'{"text": "{\"id\": 1, \"text\": \"Bees winter in the east hive.\", \"tags\": [\"bees\"]}\n{\"id\":2,\"text\":\"Honey is sold in 250 g jars \\u2014 never tubs.\"}\n", "mode": 420}',0,NULL);
INSERT INTO "edits" VALUES('20270102152506341203-35970b075d-0000000','603ff29395','20270102152506341203-35970b075d','/tmp/memtend-formats/notes.csv','',NULL,'/tmp/memtend-formats/notes.csv','60398db49133','done','{"text": "id,text\r\n1,\"Rope, when wet, is hung up.\"\r\n2,\"Rope, when wet, is hung up.\"\r\n", "mode": 420}',NULL,'{"text": "id,text\r\n1,\"Rope, when wet, is hung up.\"\r\n", "mode": 420}',0,NULL);
CREATE TABLE embedding_jobs (
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	model TEXT NOT NULL, 
	state TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	error TEXT, 
	redone_to TEXT, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT pk_embedding_jobs PRIMARY KEY (owner, namespace, model)
);
CREATE TABLE findings (
	id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	check_name TEXT NOT NULL, 
	severity TEXT NOT NULL, 
	safety TEXT, 
	body TEXT NOT NULL, 
	run TEXT, 
	found_at DATETIME NOT NULL, 
	CONSTRAINT pk_findings PRIMARY KEY (id)
);
CREATE TABLE keywords (
	memory TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	content TEXT NOT NULL, 
	terms BLOB NOT NULL, 
	CONSTRAINT pk_keywords PRIMARY KEY (memory)
);
CREATE TABLE maintenance (
	id INTEGER NOT NULL, 
	action TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME NOT NULL, 
	detail TEXT NOT NULL, 
	CONSTRAINT pk_maintenance PRIMARY KEY (id)
);
CREATE TABLE memories (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	text TEXT NOT NULL, 
	content TEXT NOT NULL, 
	type TEXT, 
	memory_class TEXT, 
	tags TEXT NOT NULL, 
	context TEXT, 
	metadata TEXT NOT NULL, 
	session TEXT, 
	agent TEXT, 
	status TEXT NOT NULL, 
	successor TEXT, 
	former_successor TEXT, 
	reason TEXT, 
	deleted_with TEXT, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL, 
	observed_at DATETIME, 
	expires_at DATETIME, 
	status_changed_at DATETIME, 
	confirmed_at DATETIME, 
	deleted_at DATETIME, 
	archived_at DATETIME, 
	used_at DATETIME, 
	revision BIGINT NOT NULL, 
	CONSTRAINT pk_memories PRIMARY KEY (id)
);
CREATE TABLE memtend_version (
	version_num VARCHAR(32) NOT NULL, 
	PRIMARY KEY (version_num)
);
INSERT INTO "memtend_version" VALUES('0001');
CREATE TABLE models (
	name TEXT NOT NULL, 
	width INTEGER NOT NULL, 
	CONSTRAINT pk_models PRIMARY KEY (name)
);
CREATE TABLE namespaces (
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	model TEXT NOT NULL, 
	pending_model TEXT, 
	CONSTRAINT pk_namespaces PRIMARY KEY (owner, name)
);
CREATE TABLE quiet (
	finding TEXT NOT NULL, 
	source TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	CONSTRAINT pk_quiet PRIMARY KEY (finding)
);
INSERT INTO "quiet" VALUES('ff2a756a99ef','/tmp/memtend-formats/undone.jsonl','','undone','2027-01-02 15:25:06.427248');
INSERT INTO "quiet" VALUES('188f89c0b0b4','/tmp/memtend-formats/dismissed.jsonl','','dismissed','2027-01-02 15:25:06.446616');
INSERT INTO "quiet" VALUES('5bd0cb30cf40','/tmp/memtend-formats/dismissed.md','','dismissed','2027-01-02 15:25:06.456108');
INSERT INTO "quiet" VALUES('8a7171adeb6f','/tmp/memtend-formats/probable.jsonl','','dismissed','2027-01-02 15:25:06.474551');
CREATE TABLE revisions (
	owner TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	CONSTRAINT pk_revisions PRIMARY KEY (owner)
);
CREATE TABLE run_sources (
	run TEXT NOT NULL, 
	source TEXT NOT NULL, 
	address TEXT NOT NULL, 
	fixes INTEGER NOT NULL, 
	redactions INTEGER NOT NULL, 
	CONSTRAINT pk_run_sources PRIMARY KEY (run, source)
);
INSERT INTO "run_sources" VALUES('cefebb90c5','/tmp/memtend-formats/memory','{"kind":"claude-code","location":"/tmp/memtend-formats/memory","options":{}}',1,0);
INSERT INTO "run_sources" VALUES('4c6718881d','/tmp/memtend-formats/notes.md','{"kind":"markdown","location":"/tmp/memtend-formats/notes.md","options":{}}',1,0);
INSERT INTO "run_sources" VALUES('b15ed52279','/tmp/memtend-formats/notes.jsonl','{"kind":"jsonl","location":"/tmp/memtend-formats/notes.jsonl","options":{}}',1,0);
INSERT INTO "run_sources" VALUES('603ff29395','/tmp/memtend-formats/notes.csv','{"kind":"csv","location":"/tmp/memtend-formats/notes.csv","options":{}}',1,0);
INSERT INTO "run_sources" VALUES('519966b920','/tmp/memtend-formats/undone.jsonl','{"kind":"jsonl","location":"/tmp/memtend-formats/undone.jsonl","options":{}}',1,0);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	undone_at DATETIME, 
	CONSTRAINT pk_runs PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('cefebb90c5','','fix','2027-01-02 15:25:06.076684',NULL);
INSERT INTO "runs" VALUES('4c6718881d','','fix','2027-01-02 15:25:06.220549',NULL);
INSERT INTO "runs" VALUES('b15ed52279','','fix','2027-01-02 15:25:06.288580',NULL);
INSERT INTO "runs" VALUES('603ff29395','','fix','2027-01-02 15:25:06.337561',NULL);
INSERT INTO "runs" VALUES('519966b920','','fix','2027-01-02 15:25:06.374706','2027-01-02 15:25:06.431853');
CREATE TABLE scans (
	source TEXT NOT NULL, 
	day TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	memories INTEGER NOT NULL, 
	figures TEXT NOT NULL, 
	CONSTRAINT pk_scans PRIMARY KEY (source, day)
);
CREATE TABLE schedules (
	task TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	enabled BOOLEAN NOT NULL, 
	"order" TEXT, 
	enabled_by TEXT NOT NULL, 
	next_at DATETIME, 
	last_run TEXT, 
	CONSTRAINT pk_schedules PRIMARY KEY (task)
);
CREATE TABLE sessions (
	owner TEXT NOT NULL, 
	id TEXT NOT NULL, 
	title TEXT, 
	summary TEXT, 
	agent TEXT, 
	started_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (owner, id)
);
CREATE TABLE tags (
	memory TEXT NOT NULL, 
	tag TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	CONSTRAINT pk_tags PRIMARY KEY (memory, tag)
);
CREATE TABLE task_decisions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run TEXT NOT NULL, 
	share INTEGER NOT NULL, 
	pending BOOLEAN NOT NULL, 
	at DATETIME NOT NULL, 
	action TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	text TEXT, 
	source TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	finding TEXT, 
	memories TEXT NOT NULL
);
CREATE TABLE task_runs (
	id TEXT NOT NULL, 
	task TEXT NOT NULL, 
	status TEXT NOT NULL, 
	"order" TEXT NOT NULL, 
	started_by TEXT NOT NULL, 
	scheduled BOOLEAN NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	slot INTEGER, 
	stopping BOOLEAN NOT NULL, 
	purged BOOLEAN NOT NULL, 
	applied INTEGER NOT NULL, 
	queued INTEGER NOT NULL, 
	input_tokens BIGINT NOT NULL, 
	output_tokens BIGINT NOT NULL, 
	warnings TEXT NOT NULL, 
	error TEXT, 
	output TEXT NOT NULL, 
	CONSTRAINT pk_task_runs PRIMARY KEY (id)
);
CREATE TABLE task_shares (
	run TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	namespaces TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	done BOOLEAN NOT NULL, 
	result TEXT NOT NULL, 
	CONSTRAINT pk_task_shares PRIMARY KEY (run, number)
);
CREATE TABLE task_sources (
	source TEXT NOT NULL, 
	address TEXT NOT NULL, 
	CONSTRAINT pk_task_sources PRIMARY KEY (source)
);
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_hash UNIQUE (hash)
);
CREATE TABLE tombstones (
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	content TEXT NOT NULL, 
	deleted_at DATETIME NOT NULL, 
	CONSTRAINT pk_tombstones PRIMARY KEY (owner, namespace, content)
);
CREATE TABLE users (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	acts_for TEXT, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_users PRIMARY KEY (name)
);
CREATE TABLE vectors (
	memory TEXT NOT NULL, 
	model TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	content TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	"indexed" BOOLEAN DEFAULT 1 NOT NULL, 
	CONSTRAINT pk_vectors PRIMARY KEY (memory, model)
);
CREATE INDEX ix_memories_former_successor ON memories (former_successor) WHERE former_successor IS NOT NULL;
CREATE INDEX ix_memories_created_at ON memories (created_at);
CREATE INDEX ix_memories_content ON memories (content);
CREATE INDEX ix_memories_successor ON memories (successor) WHERE successor IS NOT NULL;
CREATE INDEX ix_memories_owner_namespace ON memories (owner, namespace);
CREATE INDEX ix_memories_owner_revision ON memories (owner, revision);
CREATE INDEX ix_derivations_origin ON derivations (origin);
CREATE INDEX ix_audit_memory ON audit (memory);
CREATE INDEX ix_audit_refused_at ON audit (refused, at);
CREATE INDEX ix_maintenance_action_finished_at ON maintenance (action, finished_at);
CREATE INDEX ix_vectors_owner_namespace ON vectors (owner, namespace);
CREATE INDEX ix_keywords_owner_namespace ON keywords (owner, namespace);
CREATE INDEX ix_tags_tag ON tags (tag);
CREATE INDEX ix_embedding_jobs_state ON embedding_jobs (state);
CREATE INDEX ix_task_runs_started_at ON task_runs (started_at);
CREATE INDEX ix_task_runs_status ON task_runs (status);
CREATE INDEX ix_task_decisions_run_id ON task_decisions (run, id);
CREATE INDEX ix_runs_started_at ON runs (started_at);
CREATE INDEX ix_edits_batch ON edits (batch);
CREATE INDEX ix_edits_unit ON edits (unit);
CREATE INDEX ix_edits_run ON edits (run);
CREATE INDEX ix_edits_source_state ON edits (source, state);
CREATE INDEX ix_quiet_source ON quiet (source);
CREATE INDEX ix_findings_check_name_severity ON findings (check_name, severity);
CREATE INDEX ix_findings_source_owner_namespace ON findings (source, owner, namespace);
DELETE FROM "sqlite_sequence";
COMMIT;
