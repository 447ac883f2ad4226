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
INSERT INTO "answers" VALUES('66417dc7dd5543a22f52','owner',NULL,NULL,'["66417dc7d97d877d1c1a"]','["66417dc7dda446931cef"]','2027-01-02 15:25:06.523472');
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
INSERT INTO "audit" VALUES(1,'2027-01-02 15:25:06.504120','owner',NULL,NULL,'session',0,NULL,NULL,'{}');
INSERT INTO "audit" VALUES(2,'2027-01-02 15:25:06.513206','owner',NULL,NULL,'remember',0,'farm.orchard','66417dc7d97d877d1c1a','{}');
INSERT INTO "audit" VALUES(3,'2027-01-02 15:25:06.517336','owner',NULL,NULL,'confirm',0,'farm.orchard','66417dc7d97d877d1c1a','{"from":"unconfirmed","to":"confirmed"}');
INSERT INTO "audit" VALUES(4,'2027-01-02 15:25:06.528399','owner',NULL,NULL,'remember',0,'default','66417dc7dda446931cef','{}');
INSERT INTO "audit" VALUES(5,'2027-01-02 15:25:06.530974','owner',NULL,NULL,'remember',0,'default','66417dc7df0d056a18ae','{}');
INSERT INTO "audit" VALUES(6,'2027-01-02 15:25:06.532462','owner',NULL,NULL,'remember',0,'default','66417dc7df6ca6a50e02','{}');
INSERT INTO "audit" VALUES(7,'2027-01-02 15:25:06.532838','owner',NULL,NULL,'supersede',0,'default','66417dc7df0d056a18ae','{"from":"unconfirmed","to":"superseded","successor":"66417dc7df6ca6a50e02"}');
INSERT INTO "audit" VALUES(8,'2027-01-02 15:25:06.534869','owner',NULL,NULL,'remember',0,'default','66417dc7dff8d731dc76','{}');
INSERT INTO "audit" VALUES(9,'2027-01-02 15:25:06.536407','owner',NULL,NULL,'resolve',0,'default','66417dc7dff8d731dc76','{"from":"unconfirmed","to":"resolved"}');
INSERT INTO "audit" VALUES(10,'2027-01-02 15:25:06.537810','owner',NULL,NULL,'remember',0,'default','66417dc7e0a895a4e1b4','{}');
INSERT INTO "audit" VALUES(11,'2027-01-02 15:25:06.538730','owner',NULL,NULL,'archive',0,'default','66417dc7e0a895a4e1b4','{}');
INSERT INTO "audit" VALUES(12,'2027-01-02 15:25:06.541671','owner',NULL,NULL,'remember',0,'default','66417dc7e19882a8b302','{}');
INSERT INTO "audit" VALUES(13,'2027-01-02 15:25:06.542814','owner',NULL,NULL,'forget',0,'default','66417dc7e19882a8b302','{}');
INSERT INTO "audit" VALUES(14,'2027-01-02 15:25:06.547410','owner',NULL,NULL,'remember',0,'global','66417dc7e31500532d05','{}');
INSERT INTO "audit" VALUES(15,'2027-01-02 15:25:06.549187','owner',NULL,NULL,'remember',0,'seed','66417dc7e36e8160b1e6','{}');
INSERT INTO "audit" VALUES(16,'2027-01-02 15:25:06.549187','owner',NULL,NULL,'remember',0,'seed','66417dc7e36e8160b1e7','{}');
INSERT INTO "audit" VALUES(17,'2027-01-02 15:25:06.551666','owner',NULL,NULL,'remember',0,'pump','66417dc7e41d30dff792','{}');
INSERT INTO "audit" VALUES(18,'2027-01-02 15:25:06.551666','owner',NULL,NULL,'remember',0,'pump','66417dc7e41d30dff793','{}');
INSERT INTO "audit" VALUES(19,'2027-01-02 15:25:06.554668','owner',NULL,NULL,'remember',0,'tank','66417dc7e48611f00263','{}');
INSERT INTO "audit" VALUES(20,'2027-01-02 15:25:06.554668','owner',NULL,NULL,'remember',0,'tank','66417dc7e48611f00264','{}');
INSERT INTO "audit" VALUES(21,'2027-01-02 15:25:06.573445','owner',NULL,NULL,'token',0,NULL,NULL,'{"created":"4fe9ac904af3","name":"ada","role":"member"}');
INSERT INTO "audit" VALUES(22,'2027-01-02 15:25:06.578355','ada','scribe',NULL,'remember',0,'default','66417dc7ea995635a96f','{}');
INSERT INTO "audit" VALUES(23,'2027-01-02 15:25:06.606088','owner',NULL,'hygiene','schedule',0,NULL,NULL,'{"cron":"0 4 * * WED","enabled":true,"write":false}');
INSERT INTO "audit" VALUES(24,'2027-01-02 15:25:07.918371','owner',NULL,'consolidation','supersede',0,'seed','66417dc7e36e8160b1e7','{"by":"fix","from":"unconfirmed","to":"superseded"}');
INSERT INTO "audit" VALUES(25,'2027-01-02 15:25:07.973471','owner',NULL,'consolidation','task',0,NULL,NULL,'{"run":"90a5e8f8f9","status":"completed"}');
INSERT INTO "audit" VALUES(26,'2027-01-02 15:25:08.057061','owner',NULL,NULL,'review',0,'tank',NULL,'{"decision":"dismiss","finding":"21b45a1307de","check":"conflict"}');
INSERT INTO "audit" VALUES(27,'2027-01-02 15:25:08.091505','owner',NULL,NULL,'export',0,NULL,NULL,'{"name":"export.jsonl","memories":15}');
INSERT INTO "audit" VALUES(28,'2027-01-02 15:25:08.114808','owner',NULL,NULL,'backup',0,NULL,NULL,'{"name":"20270102-152508-098342.memtend","memories":15}');
CREATE TABLE derivations (
	memory TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	CONSTRAINT pk_derivations PRIMARY KEY (memory, origin)
);
INSERT INTO "derivations" VALUES('66417dc7dda446931cef','66417dc7d97d877d1c1a','owner');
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
INSERT INTO "edits" VALUES('20270102152507917527-dfa3260f3e-0000000','90a5e8f8f9','20270102152507917527-dfa3260f3e','/tmp/memtend-formats/team.db','owner','seed','66417dc7e36e8160b1e7','a0cd58a1bc17','done','{"id": "66417dc7e36e8160b1e7", "owner": "owner", "namespace": "seed", "text": "Seed is ordered by post", "type": null, "memory_class": null, "tags": [], "context": null, "metadata": {}, "session": null, "agent": null, "status": "unconfirmed", "successor": null, "former_successor": null, "reason": null, "deleted_with": null, "created_at": "2027-01-02T15:25:06.548454+00:00", "updated_at": "2027-01-02T15:25:06.548454+00:00", "observed_at": null, "expires_at": null, "status_changed_at": null, "confirmed_at": null, "deleted_at": null, "archived_at": null, "derived_from": []}',NULL,'{"id": "66417dc7e36e8160b1e7", "owner": "owner", "namespace": "seed", "text": "Seed is ordered by post", "type": null, "memory_class": null, "tags": [], "context": null, "metadata": {}, "session": null, "agent": null, "status": "superseded", "successor": "66417dc7e36e8160b1e6", "former_successor": null, "reason": "duplicate", "deleted_with": null, "created_at": "2027-01-02T15:25:06.548454+00:00", "updated_at": "2027-01-02T15:25:06.548454+00:00", "observed_at": null, "expires_at": null, "status_changed_at": "2027-01-02T15:25:07.911977+00:00", "confirmed_at": null, "deleted_at": null, "archived_at": null, "derived_from": []}',0,NULL);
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
INSERT INTO "findings" VALUES('21b45a1307de','/tmp/memtend-formats/team.db','owner','tank','conflict','warning',NULL,'{"id":"21b45a1307de","check":"conflict","severity":"warning","message":"2 memories disagree: same but for 10 → 25. No dates show which is newer.","location":"tank:66417dc7e48611f00263","memories":[{"id":"66417dc7e48611f00263","ref":"66417dc7e48611f00263","version":"74629fbb1afc9210468086fda36ad584","location":"tank:66417dc7e48611f00263","text":"The tank holds 10 litres.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:06.552879Z","updated_at":"2027-01-02T15:25:06.552879Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"tank","content":"c6868f0243fc8e710ad423b2f01f7368","agent":null,"reason":null},{"id":"66417dc7e48611f00264","ref":"66417dc7e48611f00264","version":"2edb5c3fc9000a327923ce40dee3d225","location":"tank:66417dc7e48611f00264","text":"The tank holds 25 litres.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:06.552879Z","updated_at":"2027-01-02T15:25:06.552879Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"tank","content":"b53e06933f539bf8d850a7432529fab1","agent":null,"reason":null}],"fix":null,"source":"/tmp/memtend-formats/team.db","namespace":"tank","owner":"owner"}',NULL,'2027-01-02 15:25:08.032565');
INSERT INTO "findings" VALUES('6bc402ba7520','/tmp/memtend-formats/team.db','owner','pump','conflict','warning',NULL,'{"id":"6bc402ba7520","check":"conflict","severity":"warning","message":"2 memories disagree: same but for 10 → 25. No dates show which is newer.","location":"pump:66417dc7e41d30dff792","memories":[{"id":"66417dc7e41d30dff792","ref":"66417dc7e41d30dff792","version":"229b1698110b37683972db204d13ae27","location":"pump:66417dc7e41d30dff792","text":"The pump runs for 10 minutes.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:06.551249Z","updated_at":"2027-01-02T15:25:06.551249Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"pump","content":"62979f5642682c78510e00c9e463be12","agent":null,"reason":null},{"id":"66417dc7e41d30dff793","ref":"66417dc7e41d30dff793","version":"4ff6eb879f32744ffdb274c5ac99b817","location":"pump:66417dc7e41d30dff793","text":"The pump runs for 25 minutes.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:06.551249Z","updated_at":"2027-01-02T15:25:06.551249Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"pump","content":"5d20b80bd42520a482a20cb0b4537001","agent":null,"reason":null}],"fix":null,"source":"/tmp/memtend-formats/team.db","namespace":"pump","owner":"owner"}',NULL,'2027-01-02 15:25:08.032565');
CREATE TABLE keywords (
	memory TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	namespace TEXT NOT NULL, 
	content TEXT NOT NULL, 
	terms BLOB NOT NULL, 
	CONSTRAINT pk_keywords PRIMARY KEY (memory)
);
INSERT INTO "keywords" VALUES('66417dc7d97d877d1c1a','owner','farm.orchard','eac45765201f6fe74324db64a8709f54',X'BD3C8AC6DC5E3EB7B618B964C2302ADCDBF63084DA7C88CCEF392760107FBD4F80065A6AB7B9D67EB1801216');
INSERT INTO "keywords" VALUES('66417dc7dda446931cef','owner','default','7b4d043a12f72b3787c8b639cc8840fe',X'25BCBD37066A28FBC2302ADCDBF63084');
INSERT INTO "keywords" VALUES('66417dc7df0d056a18ae','owner','default','e76b79361433a6ab91ad547cfd222c35',X'6826F6418F5F61FA');
INSERT INTO "keywords" VALUES('66417dc7df6ca6a50e02','owner','default','e4af101e770d8d204e6a2bda67252798',X'6826F641B4CA369E');
INSERT INTO "keywords" VALUES('66417dc7dff8d731dc76','owner','default','3882ab8dee4684156cd6f28e85b92191',X'C308D05E446CF4E6611AB517');
INSERT INTO "keywords" VALUES('66417dc7e19882a8b302','owner','default','0e6bf41b366412580b05ec1035b43f5e',X'09A62F18ACC2330F55705F4C');
INSERT INTO "keywords" VALUES('66417dc7e31500532d05','global','global','ed5aa75b60c370217fe03678c22bfc0f',X'CB85AC6BA48370A431BD6116');
INSERT INTO "keywords" VALUES('66417dc7e36e8160b1e6','owner','seed','39f6f16f1668130c0f77888ac5ba8acc',X'06E38744989329F58D6C8A5A');
INSERT INTO "keywords" VALUES('66417dc7e36e8160b1e7','owner','seed','a157b19104ec15472451ce8a967cd197',X'06E38744989329F58D6C8A5A');
INSERT INTO "keywords" VALUES('66417dc7e41d30dff792','owner','pump','62979f5642682c78510e00c9e463be12',X'EDB11798C0A47650E1255DA1D422C7A6');
INSERT INTO "keywords" VALUES('66417dc7e41d30dff793','owner','pump','5d20b80bd42520a482a20cb0b4537001',X'EDB11798C0A47650AD821AFAD422C7A6');
INSERT INTO "keywords" VALUES('66417dc7e48611f00263','owner','tank','c6868f0243fc8e710ad423b2f01f7368',X'39B712AD070DCA1FE1255DA1EACBEAE2');
INSERT INTO "keywords" VALUES('66417dc7e48611f00264','owner','tank','b53e06933f539bf8d850a7432529fab1',X'39B712AD070DCA1FAD821AFAEACBEAE2');
INSERT INTO "keywords" VALUES('66417dc7ea995635a96f','ada','default','faaa49fb2743e099dd2d4ae01aaeb6f6',X'6887708D0B48F0CBC4AEED46B79D7906');
CREATE TABLE maintenance (
	id INTEGER NOT NULL, 
	action TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME NOT NULL, 
	detail TEXT NOT NULL, 
	CONSTRAINT pk_maintenance PRIMARY KEY (id)
);
INSERT INTO "maintenance" VALUES(1,'writing','2027-01-02 15:25:08.059860','2027-01-02 15:25:08.059865','{"kind":"export","path":"/tmp/memtend-formats/export.jsonl"}');
INSERT INTO "maintenance" VALUES(2,'export','2027-01-02 15:25:08.059860','2027-01-02 15:25:08.091265','{"name":"export.jsonl","memories":15}');
INSERT INTO "maintenance" VALUES(3,'writing','2027-01-02 15:25:08.098369','2027-01-02 15:25:08.098375','{"kind":"backup","path":"/tmp/memtend-formats/sqlite/backups/team-516f7263/20270102-152508-098342.memtend"}');
INSERT INTO "maintenance" VALUES(4,'backup','2027-01-02 15:25:08.098369','2027-01-02 15:25:08.114578','{"name":"20270102-152508-098342.memtend","memories":15}');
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
INSERT INTO "memories" VALUES('66417dc7d97d877d1c1a','owner','farm.orchard','Pear trees stand in the north row, près du café 梨.
They are pruned in March.','eac45765201f6fe74324db64a8709f54','decision','procedural','["repo:farm","trees"]','The orchard''s plan','{"rows":[1,2.5],"signed":{"by":null}}','s1',NULL,'confirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.507731','2027-01-02 15:25:06.507731','2025-03-04 05:06:07.000890','2199-01-01 00:00:00.000000','2027-01-02 15:25:06.516779','2027-01-02 15:25:06.516779',NULL,NULL,'2027-01-02 15:25:06.523472',2);
INSERT INTO "memories" VALUES('66417dc7dda446931cef','owner','default','Ladders are kept by the north row.','7b4d043a12f72b3787c8b639cc8840fe',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.524737','2027-01-02 15:25:06.524737',NULL,NULL,NULL,NULL,NULL,NULL,NULL,3);
INSERT INTO "memories" VALUES('66417dc7df0d056a18ae','owner','default','The tractor is red.','e76b79361433a6ab91ad547cfd222c35',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'superseded','66417dc7df6ca6a50e02',NULL,NULL,NULL,'2027-01-02 15:25:06.530509','2027-01-02 15:25:06.530509',NULL,NULL,'2027-01-02 15:25:06.532355',NULL,NULL,NULL,NULL,5);
INSERT INTO "memories" VALUES('66417dc7df6ca6a50e02','owner','default','The tractor is blue.','e4af101e770d8d204e6a2bda67252798',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.532039','2027-01-02 15:25:06.532039',NULL,NULL,NULL,NULL,NULL,NULL,NULL,5);
INSERT INTO "memories" VALUES('66417dc7dff8d731dc76','owner','default','The fence needs mending.','3882ab8dee4684156cd6f28e85b92191',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'resolved',NULL,NULL,'It was mended.',NULL,'2027-01-02 15:25:06.534283','2027-01-02 15:25:06.534283',NULL,NULL,'2027-01-02 15:25:06.536276',NULL,NULL,NULL,NULL,7);
INSERT INTO "memories" VALUES('66417dc7e0a895a4e1b4','owner','default','The old barn had a tin roof.','b42b306a68ad865f890b6501385be2a5',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.537095','2027-01-02 15:25:06.537095',NULL,NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.538692',NULL,9);
INSERT INTO "memories" VALUES('66417dc7e19882a8b302','owner','default','Geese sleep in the shed.','0e6bf41b366412580b05ec1035b43f5e',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.540933','2027-01-02 15:25:06.540933',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.542563',NULL,NULL,11);
INSERT INTO "memories" VALUES('66417dc7e31500532d05','global','global','The market opens at dawn.','ed5aa75b60c370217fe03678c22bfc0f',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.547021','2027-01-02 15:25:06.547021',NULL,NULL,NULL,NULL,NULL,NULL,NULL,2);
INSERT INTO "memories" VALUES('66417dc7e36e8160b1e6','owner','seed','Seed is ordered by post.','39f6f16f1668130c0f77888ac5ba8acc',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.548454','2027-01-02 15:25:06.548454',NULL,NULL,NULL,NULL,NULL,NULL,NULL,12);
INSERT INTO "memories" VALUES('66417dc7e36e8160b1e7','owner','seed','Seed is ordered by post','a157b19104ec15472451ce8a967cd197',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'superseded','66417dc7e36e8160b1e6',NULL,'duplicate',NULL,'2027-01-02 15:25:06.548454','2027-01-02 15:25:06.548454',NULL,NULL,'2027-01-02 15:25:07.911977',NULL,NULL,NULL,NULL,15);
INSERT INTO "memories" VALUES('66417dc7e41d30dff792','owner','pump','The pump runs for 10 minutes.','62979f5642682c78510e00c9e463be12',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.551249','2027-01-02 15:25:06.551249',NULL,NULL,NULL,NULL,NULL,NULL,NULL,13);
INSERT INTO "memories" VALUES('66417dc7e41d30dff793','owner','pump','The pump runs for 25 minutes.','5d20b80bd42520a482a20cb0b4537001',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.551249','2027-01-02 15:25:06.551249',NULL,NULL,NULL,NULL,NULL,NULL,NULL,13);
INSERT INTO "memories" VALUES('66417dc7e48611f00263','owner','tank','The tank holds 10 litres.','c6868f0243fc8e710ad423b2f01f7368',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.552879','2027-01-02 15:25:06.552879',NULL,NULL,NULL,NULL,NULL,NULL,NULL,14);
INSERT INTO "memories" VALUES('66417dc7e48611f00264','owner','tank','The tank holds 25 litres.','b53e06933f539bf8d850a7432529fab1',NULL,NULL,'[]',NULL,'{}',NULL,NULL,'unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.552879','2027-01-02 15:25:06.552879',NULL,NULL,NULL,NULL,NULL,NULL,NULL,14);
INSERT INTO "memories" VALUES('66417dc7ea995635a96f','ada','default','Ada keeps her boots in the porch.','faaa49fb2743e099dd2d4ae01aaeb6f6',NULL,NULL,'[]',NULL,'{}',NULL,'scribe','unconfirmed',NULL,NULL,NULL,NULL,'2027-01-02 15:25:06.577810','2027-01-02 15:25:06.577810',NULL,NULL,NULL,NULL,NULL,NULL,NULL,1);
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
INSERT INTO "models" VALUES('words',16);
CREATE TABLE namespaces (
	owner TEXT NOT NULL, 
	name TEXT NOT NULL, 
	model TEXT NOT NULL, 
	pending_model TEXT, 
	CONSTRAINT pk_namespaces PRIMARY KEY (owner, name)
);
INSERT INTO "namespaces" VALUES('owner','farm.orchard','words',NULL);
INSERT INTO "namespaces" VALUES('owner','default','words',NULL);
INSERT INTO "namespaces" VALUES('global','global','words',NULL);
INSERT INTO "namespaces" VALUES('owner','seed','words',NULL);
INSERT INTO "namespaces" VALUES('owner','pump','words',NULL);
INSERT INTO "namespaces" VALUES('owner','tank','words',NULL);
INSERT INTO "namespaces" VALUES('ada','default','words',NULL);
CREATE TABLE quiet (
	finding TEXT NOT NULL, 
	source TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	since DATETIME NOT NULL, 
	CONSTRAINT pk_quiet PRIMARY KEY (finding)
);
INSERT INTO "quiet" VALUES('21b45a1307de','/tmp/memtend-formats/team.db','owner','dismissed','2027-01-02 15:25:08.054053');
CREATE TABLE revisions (
	owner TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	epoch BIGINT NOT NULL, 
	CONSTRAINT pk_revisions PRIMARY KEY (owner)
);
INSERT INTO "revisions" VALUES('owner',15,0);
INSERT INTO "revisions" VALUES('global',2,0);
INSERT INTO "revisions" VALUES('ada',1,0);
CREATE TABLE run_sources (
	run TEXT NOT NULL, 
	source TEXT NOT NULL, 
	address TEXT NOT NULL, 
	fixes INTEGER NOT NULL, 
	redactions INTEGER NOT NULL, 
	CONSTRAINT pk_run_sources PRIMARY KEY (run, source)
);
INSERT INTO "run_sources" VALUES('90a5e8f8f9','/tmp/memtend-formats/team.db','{"kind":"memtend","location":"/tmp/memtend-formats/team.db","options":{}}',1,0);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	undone_at DATETIME, 
	CONSTRAINT pk_runs PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('90a5e8f8f9','owner','consolidation','2027-01-02 15:25:06.627196',NULL);
CREATE TABLE scans (
	source TEXT NOT NULL, 
	day TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	memories INTEGER NOT NULL, 
	figures TEXT NOT NULL, 
	CONSTRAINT pk_scans PRIMARY KEY (source, day)
);
INSERT INTO "scans" VALUES('/tmp/memtend-formats/team.db','2027-01-02','2027-01-02 15:25:08.040032',10,'{"totals":{"characters":320,"memories":10,"namespaces":7},"indexed":{"keywords":14,"vectors":14},"to index":{"keywords":14,"vectors":14},"statuses":{"archived":1,"confirmed":1,"deleted":1,"resolved":1,"superseded":2,"unconfirmed":9},"types":{"decision":1},"repositories":{"farm":1},"findings":{"warning":2}}');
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
INSERT INTO "schedules" VALUES('hygiene','0 4 * * WED','Etc/UTC',1,'{"task":{"name":"hygiene","display_name":"Hygiene","description":"Count, archive what was retired long ago, repair the indexes, and look for secrets.","file":null,"checks":["secret","injection","expired","structure","drift"],"prompt":null,"sources":[],"cron":"0 4 * * WED","timezone":null,"timeout_seconds":null,"max_turns":50},"sources":[{"kind":"memtend","location":"/tmp/memtend-formats/team.db","options":{}}],"namespace":null,"repo":null,"project":null,"fences":{"/tmp/memtend-formats/team.db":"/tmp/memtend-formats"},"write":false,"dry_run":false}','owner','2027-01-06 04:00:00.000000',NULL);
CREATE TABLE sessions (
	owner TEXT NOT NULL, 
	id TEXT NOT NULL, 
	title TEXT, 
	summary TEXT, 
	agent TEXT, 
	started_at DATETIME NOT NULL, 
	CONSTRAINT pk_sessions PRIMARY KEY (owner, id)
);
INSERT INTO "sessions" VALUES('owner','s1','Plan the orchard','The rows were laid out.',NULL,'2027-01-02 15:25:06.502652');
CREATE TABLE tags (
	memory TEXT NOT NULL, 
	tag TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	CONSTRAINT pk_tags PRIMARY KEY (memory, tag)
);
INSERT INTO "tags" VALUES('66417dc7d97d877d1c1a','trees','owner');
INSERT INTO "tags" VALUES('66417dc7d97d877d1c1a','repo:farm','owner');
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
INSERT INTO "task_decisions" VALUES(2,'90a5e8f8f9',0,0,'2027-01-02 15:25:07.926228','applied','duplicate','"seed:66417dc7e36e8160b1e7: Remove the duplicate. Repeats seed:66417dc7e36e8160b1e6."','/tmp/memtend-formats/team.db','owner','seed','a0cd58a1bc17','["66417dc7e36e8160b1e6","66417dc7e36e8160b1e7"]');
INSERT INTO "task_decisions" VALUES(3,'90a5e8f8f9',0,0,'2027-01-02 15:25:07.949093','queued','conflict','"pump:66417dc7e41d30dff792: 2 memories disagree: same but for 10 → 25. No dates show which is newer."','/tmp/memtend-formats/team.db','owner','pump','6bc402ba7520','["66417dc7e41d30dff792","66417dc7e41d30dff793"]');
INSERT INTO "task_decisions" VALUES(4,'90a5e8f8f9',0,0,'2027-01-02 15:25:07.949093','queued','conflict','"tank:66417dc7e48611f00263: 2 memories disagree: same but for 10 → 25. No dates show which is newer."','/tmp/memtend-formats/team.db','owner','tank','21b45a1307de','["66417dc7e48611f00263","66417dc7e48611f00264"]');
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
INSERT INTO "task_runs" VALUES('90a5e8f8f9','consolidation','completed','{"task":{"name":"consolidation","display_name":"Consolidation","description":"Supersede copies, merge overlapping notes, resolve notes on deleted files, find themes.","file":null,"checks":["duplicate","conflict","dead-path","overlap"],"prompt":null,"sources":[],"cron":"0 3 * * SUN","timezone":null,"timeout_seconds":null,"max_turns":50},"sources":[{"kind":"memtend","location":"/tmp/memtend-formats/team.db","options":{}}],"namespace":null,"repo":null,"project":null,"fences":{"/tmp/memtend-formats/team.db":"/tmp/memtend-formats"},"write":false,"dry_run":false}','owner',0,'2027-01-02 15:25:06.627196','2027-01-02 15:25:07.968278',0,0,0,1,2,0,0,'[]',NULL,'/tmp/memtend-formats/team.db
                               before    after
  active memories                  11       10
  status unconfirmed               10        9
  status archived                   1        1
  status confirmed                  1        1
  status deleted                    1        1
  status resolved                   1        1
  status superseded                 1        2
  type decision                     1        1

Decisions
  applied  duplicate                1
  queued   conflict                 2

Recommendations
  - Say which side of each conflict (2) holds.
  - Review 2 findings: `memtend review`, or the dashboard.');
INSERT INTO "task_runs" VALUES('19c1b54764','scan','completed','{"task":{"name":"scan","display_name":"Scan","description":"Run every check and refresh the findings that wait for review. It changes no memory.","file":null,"checks":["secret","injection","duplicate","conflict","outdated","dead-path","expired","echo","noise","overlap","relative-date","stale","structure","drift"],"prompt":null,"sources":[],"cron":"0 2 * * *","timezone":null,"timeout_seconds":null,"max_turns":50},"sources":[{"kind":"memtend","location":"/tmp/memtend-formats/team.db","options":{}}],"namespace":null,"repo":null,"project":null,"fences":{"/tmp/memtend-formats/team.db":"/tmp/memtend-formats"},"write":false,"dry_run":false}','owner',0,'2027-01-02 15:25:07.992249','2027-01-02 15:25:08.040538',0,0,0,0,2,0,0,'[]',NULL,'/tmp/memtend-formats/team.db
                               before    after
  active memories                  10       10
  status unconfirmed                9        9
  status superseded                 2        2
  status archived                   1        1
  status confirmed                  1        1
  status deleted                    1        1
  status resolved                   1        1
  type decision                     1        1

Recommendations
  - Say which side of each conflict (2) holds.
  - Review 2 findings: `memtend review`, or the dashboard.');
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
INSERT INTO "task_sources" VALUES('/tmp/memtend-formats/team.db','{"kind":"memtend","location":"/tmp/memtend-formats/team.db","options":{}}');
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	revoked_at DATETIME, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_hash UNIQUE (hash)
);
INSERT INTO "tokens" VALUES('4fe9ac904af3','ada','88b3e7a14a20348f33511cdb2f4ff1e8cfab3826595501ee61a2b0e0b6312de8','2027-01-02 15:25:06.566277',NULL);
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
INSERT INTO "users" VALUES('ada','member',NULL,'2027-01-02 15:25:06.566277');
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
INSERT INTO "vectors" VALUES('66417dc7d97d877d1c1a','words','owner','farm.orchard','eac45765201f6fe74324db64a8709f54',X'C79F13BF0DFB4F3E0ADEE8BD3FD6C6BECE07FB3DE619EEBE2E80233D4E94D0BDFF8921BE2F583F3D085A3F3EB40B983DA064DEBD259297BCA11EB43E1BCC00BE',1);
INSERT INTO "vectors" VALUES('66417dc7dda446931cef','words','owner','default','7b4d043a12f72b3787c8b639cc8840fe',X'71E51D3E70D39B3E9837E73E437F8DBB2044143D431FD1BD0A8450BE52B18B3E2A5ED0BEB450A7BEC36B78BEAF44BC3D8041633E2F689EBD720C323E6953B6BE',1);
INSERT INTO "vectors" VALUES('66417dc7df0d056a18ae','words','owner','default','e76b79361433a6ab91ad547cfd222c35',X'15C34A3EFFD5E3BD06A9223EA43D32BEBDCE833D36FE50BD9556ABBE4411CCBD85F9073E1A2E34BE66CA23BF3B77D5BD6A2F1A3ECE55C5BD6C32C1BE4627B23E',1);
INSERT INTO "vectors" VALUES('66417dc7df6ca6a50e02','words','owner','default','e4af101e770d8d204e6a2bda67252798',X'C4BBBB3DCFFE063F984A0BBEB895EA3C9DAFE33E322F803E8C7B7FBEC8EAE43D10D6953E208203BD7052BCBBA602ABBE0A8E85BEA53DFE3D5ADF3FBE2B57523E',1);
INSERT INTO "vectors" VALUES('66417dc7dff8d731dc76','words','owner','default','3882ab8dee4684156cd6f28e85b92191',X'932BD3BDFAE5783EC3A2C43E86D17ABD7469593E8EE01EBF6483273E2340913D4B58BEBE0EF355BD1AC09A3D326F143E8874153E7A85113DFB08B53EC0F62BBD',1);
INSERT INTO "vectors" VALUES('66417dc7e19882a8b302','words','owner','default','0e6bf41b366412580b05ec1035b43f5e',X'7165513D5B80F83C67C1AABE0D2D13BE715E22BD83B5853DB38F9F3EA3C07BBE5693B03D47BD753EF759D63D285348BE325938BECA9A77BDA4982C3F8EE69EBE',1);
INSERT INTO "vectors" VALUES('66417dc7e31500532d05','words','global','global','ed5aa75b60c370217fe03678c22bfc0f',X'DD4E713EFC65DF3E14BE623E6307CFBEF05033BCC58A19BEFA20ADBE04C46CBD0FD6403ECEBC17BE79BB9BBE692A913EEF5F20BE413F7D3E046395BE45DB37BC',1);
INSERT INTO "vectors" VALUES('66417dc7e36e8160b1e6','words','owner','seed','39f6f16f1668130c0f77888ac5ba8acc',X'B636CB3E1C42E53E8638883E7046D2BDEDE90FBEBBEBCABE37AEEC3C05CDD23C4CB8553EBD121B3EBE2C91BD63913A3EE02A973EDC359B3DA839DBBEC7C3163D',1);
INSERT INTO "vectors" VALUES('66417dc7e36e8160b1e7','words','owner','seed','a157b19104ec15472451ce8a967cd197',X'B636CB3E1C42E53E8638883E7046D2BDEDE90FBEBBEBCABE37AEEC3C05CDD23C4CB8553EBD121B3EBE2C91BD63913A3EE02A973EDC359B3DA839DBBEC7C3163D',1);
INSERT INTO "vectors" VALUES('66417dc7e41d30dff792','words','owner','pump','62979f5642682c78510e00c9e463be12',X'C10595BE42E9233FD239C13C8FE901BEC7AEBEBE4B4F353E5852CB3DD1FC0FBE8638EBBD6D49E4BD615F02BDD85F973E879AD33E2FE8E0BCF1C15A3DCACABE3C',1);
INSERT INTO "vectors" VALUES('66417dc7e41d30dff793','words','owner','pump','5d20b80bd42520a482a20cb0b4537001',X'362A8BBC78C30D3FB1D2933EA93529BE2EF2E4BEDAC3323CFC071B3EB309F83CB52B67BEF96EB7BE60D81DBEBA187A3E65A1943E0B7DAABC95F3C03B77EFD6BD',1);
INSERT INTO "vectors" VALUES('66417dc7e48611f00263','words','owner','tank','c6868f0243fc8e710ad423b2f01f7368',X'68FE2D3D8262AC3E8E92DB3CAFC5BE3DF913C73C8971CA3EFB5A07BE3A2E8ABE3C1B85BD6BC24BBE50EB2F3EB75DBC3EBAE7EB3E6F808FBE4C2B943EED0759BE',1);
INSERT INTO "vectors" VALUES('66417dc7e48611f00264','words','owner','tank','b53e06933f539bf8d850a7432529fab1',X'48F3A03E9104953EBA85B43E5838423BE71C15BE4DE2183EF91BBCBC91880FBDD59658BE3BF0F8BE913695BC9653953EBB6A9A3E5FB064BE96ED3D3E5902A6BE',1);
INSERT INTO "vectors" VALUES('66417dc7ea995635a96f','words','ada','default','faaa49fb2743e099dd2d4ae01aaeb6f6',X'321B8ABD080A4F3EB43C953D828F9ABE1320583EEC65CF3E0E04D5BD21D6133F555939BEF271213E7062903E8F7A7EBDEC5DEB3C71EB6C3AE496CA3EFEDCA8BD',1);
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
INSERT INTO "sqlite_sequence" VALUES('task_decisions',4);
COMMIT;
