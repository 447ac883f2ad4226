SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA memtend;
ALTER SCHEMA memtend OWNER TO memtend_formats_maintenance;
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE memtend.answers (
    id text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    agent text,
    session text,
    used text NOT NULL,
    stored text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.answers FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.answers OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.audit (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    owner text NOT NULL COLLATE pg_catalog."C",
    agent text,
    task text,
    action text NOT NULL,
    refused boolean NOT NULL,
    namespace text COLLATE pg_catalog."C",
    memory text COLLATE pg_catalog."C",
    detail text NOT NULL
);
ALTER TABLE ONLY memtend.audit FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.audit OWNER TO memtend_formats_maintenance;
CREATE SEQUENCE memtend.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE memtend.audit_id_seq OWNER TO memtend_formats_maintenance;
ALTER SEQUENCE memtend.audit_id_seq OWNED BY memtend.audit.id;
CREATE TABLE memtend.derivations (
    memory text NOT NULL COLLATE pg_catalog."C",
    origin text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY memtend.derivations FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.derivations OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.edits (
    id text NOT NULL,
    run text NOT NULL,
    batch text NOT NULL,
    source text NOT NULL,
    owner text NOT NULL,
    namespace text,
    unit text NOT NULL,
    fixes text NOT NULL,
    state text NOT NULL,
    before text,
    before_hash text,
    after text NOT NULL,
    emptied boolean NOT NULL,
    undoes text
);
ALTER TABLE ONLY memtend.edits FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.edits OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.embedding_jobs (
    owner text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL,
    attempts integer NOT NULL,
    error text,
    redone_to text COLLATE pg_catalog."C",
    updated_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.embedding_jobs FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.embedding_jobs OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.findings (
    id text NOT NULL,
    source text NOT NULL,
    owner text NOT NULL,
    namespace text NOT NULL,
    check_name text NOT NULL,
    severity text NOT NULL,
    safety text,
    body text NOT NULL,
    run text,
    found_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.findings FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.findings OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.keywords (
    memory text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C",
    terms integer[] NOT NULL
);
ALTER TABLE ONLY memtend.keywords FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.keywords OWNER TO memtend_formats_maintenance;
CREATE VIEW memtend.keyword_matches WITH (security_barrier='true') AS
 SELECT memory,
    owner,
    namespace,
    content,
    terms
   FROM memtend.keywords
  WHERE ((terms && (current_setting('memtend.terms'::text))::integer[]) AND (owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
ALTER VIEW memtend.keyword_matches OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.maintenance (
    id bigint NOT NULL,
    action text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone NOT NULL,
    detail text NOT NULL
);
ALTER TABLE ONLY memtend.maintenance FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.maintenance OWNER TO memtend_formats_maintenance;
CREATE SEQUENCE memtend.maintenance_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE memtend.maintenance_id_seq OWNER TO memtend_formats_maintenance;
ALTER SEQUENCE memtend.maintenance_id_seq OWNED BY memtend.maintenance.id;
CREATE TABLE memtend.memories (
    id text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    text text NOT NULL,
    content text NOT NULL COLLATE pg_catalog."C",
    type text,
    memory_class text,
    tags text NOT NULL,
    context text,
    metadata text NOT NULL,
    session text,
    agent text,
    status text NOT NULL,
    successor text COLLATE pg_catalog."C",
    former_successor text COLLATE pg_catalog."C",
    reason text,
    deleted_with text COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    observed_at timestamp with time zone,
    expires_at timestamp with time zone,
    status_changed_at timestamp with time zone,
    confirmed_at timestamp with time zone,
    deleted_at timestamp with time zone,
    archived_at timestamp with time zone,
    used_at timestamp with time zone,
    revision bigint NOT NULL
);
ALTER TABLE ONLY memtend.memories ALTER COLUMN text SET STATISTICS 0;
ALTER TABLE ONLY memtend.memories ALTER COLUMN context SET STATISTICS 0;
ALTER TABLE ONLY memtend.memories ALTER COLUMN metadata SET STATISTICS 0;
ALTER TABLE ONLY memtend.memories FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.memories OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.memtend_version (
    version_num character varying(32) NOT NULL
);
ALTER TABLE memtend.memtend_version OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.models (
    name text NOT NULL COLLATE pg_catalog."C",
    width integer NOT NULL
);
ALTER TABLE ONLY memtend.models FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.models OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.namespaces (
    owner text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    pending_model text COLLATE pg_catalog."C"
);
ALTER TABLE ONLY memtend.namespaces FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.namespaces OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.quiet (
    finding text NOT NULL,
    source text NOT NULL,
    owner text NOT NULL,
    reason text NOT NULL,
    since timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.quiet FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.quiet OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.revisions (
    owner text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    epoch bigint NOT NULL
);
ALTER TABLE ONLY memtend.revisions FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.revisions OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.run_sources (
    run text NOT NULL,
    source text NOT NULL,
    address text NOT NULL,
    fixes integer NOT NULL,
    redactions integer NOT NULL
);
ALTER TABLE ONLY memtend.run_sources FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.run_sources OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.runs (
    id text NOT NULL,
    owner text NOT NULL,
    kind text NOT NULL,
    started_at timestamp with time zone NOT NULL,
    undone_at timestamp with time zone
);
ALTER TABLE ONLY memtend.runs FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.runs OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.scans (
    source text NOT NULL,
    day text NOT NULL,
    at timestamp with time zone NOT NULL,
    memories integer NOT NULL,
    figures text NOT NULL
);
ALTER TABLE ONLY memtend.scans FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.scans OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.schedules (
    task text NOT NULL,
    cron text NOT NULL,
    timezone text NOT NULL,
    enabled boolean NOT NULL,
    "order" text,
    enabled_by text NOT NULL,
    next_at timestamp with time zone,
    last_run text
);
ALTER TABLE ONLY memtend.schedules FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.schedules OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.sessions (
    owner text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    title text,
    summary text,
    agent text,
    started_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.sessions FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.sessions OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.tags (
    memory text NOT NULL COLLATE pg_catalog."C",
    tag text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C"
);
ALTER TABLE ONLY memtend.tags FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.tags OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.task_decisions (
    id bigint NOT NULL,
    run text NOT NULL,
    share integer NOT NULL,
    pending boolean NOT NULL,
    at timestamp with time zone NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    text text,
    source text NOT NULL,
    owner text NOT NULL,
    namespace text NOT NULL,
    finding text,
    memories text NOT NULL
);
ALTER TABLE ONLY memtend.task_decisions FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_decisions OWNER TO memtend_formats_maintenance;
CREATE SEQUENCE memtend.task_decisions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE memtend.task_decisions_id_seq OWNER TO memtend_formats_maintenance;
ALTER SEQUENCE memtend.task_decisions_id_seq OWNED BY memtend.task_decisions.id;
CREATE TABLE memtend.task_runs (
    id text NOT NULL,
    task text NOT NULL,
    status text NOT NULL,
    "order" text NOT NULL,
    started_by text NOT NULL,
    scheduled boolean NOT NULL,
    started_at timestamp with time zone NOT NULL,
    finished_at timestamp with time zone,
    slot integer,
    stopping boolean NOT NULL,
    purged boolean NOT NULL,
    applied integer NOT NULL,
    queued integer NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    warnings text NOT NULL,
    error text,
    output text NOT NULL
);
ALTER TABLE ONLY memtend.task_runs FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_runs OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.task_shares (
    run text NOT NULL,
    number integer NOT NULL,
    namespaces text NOT NULL,
    attempts integer NOT NULL,
    done boolean NOT NULL,
    result text NOT NULL
);
ALTER TABLE ONLY memtend.task_shares FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_shares OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.task_sources (
    source text NOT NULL,
    address text NOT NULL
);
ALTER TABLE ONLY memtend.task_sources FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_sources OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.tokens (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
ALTER TABLE ONLY memtend.tokens FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.tokens OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.tombstones (
    owner text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C",
    deleted_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.tombstones FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.tombstones OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.users (
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    acts_for text COLLATE pg_catalog."C",
    created_at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY memtend.users FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.users OWNER TO memtend_formats_maintenance;
CREATE TABLE memtend.vectors (
    memory text NOT NULL COLLATE pg_catalog."C",
    model text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C",
    vector public.vector NOT NULL,
    indexed boolean DEFAULT true NOT NULL
);
ALTER TABLE ONLY memtend.vectors ALTER COLUMN vector SET STORAGE MAIN;
ALTER TABLE ONLY memtend.vectors FORCE ROW LEVEL SECURITY;
ALTER TABLE memtend.vectors OWNER TO memtend_formats_maintenance;
ALTER TABLE ONLY memtend.audit ALTER COLUMN id SET DEFAULT nextval('memtend.audit_id_seq'::regclass);
ALTER TABLE ONLY memtend.maintenance ALTER COLUMN id SET DEFAULT nextval('memtend.maintenance_id_seq'::regclass);
ALTER TABLE ONLY memtend.task_decisions ALTER COLUMN id SET DEFAULT nextval('memtend.task_decisions_id_seq'::regclass);
INSERT INTO memtend.answers VALUES ('66417dc9c56575323f13', 'owner', NULL, NULL, '["66417dc9b8dad4a5a66e"]', '["66417dc9c6b440a65efb"]', '2027-01-02 15:25:08.522581+00');
INSERT INTO memtend.audit VALUES (1, '2027-01-02 15:25:08.463714+00', 'owner', NULL, NULL, 'session', false, NULL, NULL, '{}');
INSERT INTO memtend.audit VALUES (2, '2027-01-02 15:25:08.493396+00', 'owner', NULL, NULL, 'remember', false, 'farm.orchard', '66417dc9b8dad4a5a66e', '{}');
INSERT INTO memtend.audit VALUES (3, '2027-01-02 15:25:08.506999+00', 'owner', NULL, NULL, 'confirm', false, 'farm.orchard', '66417dc9b8dad4a5a66e', '{"from":"unconfirmed","to":"confirmed"}');
INSERT INTO memtend.audit VALUES (4, '2027-01-02 15:25:08.536637+00', 'owner', NULL, NULL, 'remember', false, 'default', '66417dc9c6b440a65efb', '{}');
INSERT INTO memtend.audit VALUES (5, '2027-01-02 15:25:08.542357+00', 'owner', NULL, NULL, 'remember', false, 'default', '66417dc9c9f0618c0284', '{}');
INSERT INTO memtend.audit VALUES (6, '2027-01-02 15:25:08.547892+00', 'owner', NULL, NULL, 'remember', false, 'default', '66417dc9ca61f18fa2e1', '{}');
INSERT INTO memtend.audit VALUES (7, '2027-01-02 15:25:08.549623+00', 'owner', NULL, NULL, 'supersede', false, 'default', '66417dc9c9f0618c0284', '{"from":"unconfirmed","to":"superseded","successor":"66417dc9ca61f18fa2e1"}');
INSERT INTO memtend.audit VALUES (8, '2027-01-02 15:25:08.553502+00', 'owner', NULL, NULL, 'remember', false, 'default', '66417dc9cc14343362f0', '{}');
INSERT INTO memtend.audit VALUES (9, '2027-01-02 15:25:08.55493+00', 'owner', NULL, NULL, 'resolve', false, 'default', '66417dc9cc14343362f0', '{"from":"unconfirmed","to":"resolved"}');
INSERT INTO memtend.audit VALUES (10, '2027-01-02 15:25:08.558465+00', 'owner', NULL, NULL, 'remember', false, 'default', '66417dc9cd7d840d9ef9', '{}');
INSERT INTO memtend.audit VALUES (11, '2027-01-02 15:25:08.559438+00', 'owner', NULL, NULL, 'archive', false, 'default', '66417dc9cd7d840d9ef9', '{}');
INSERT INTO memtend.audit VALUES (12, '2027-01-02 15:25:08.566057+00', 'owner', NULL, NULL, 'remember', false, 'default', '66417dc9cfcde0171601', '{}');
INSERT INTO memtend.audit VALUES (13, '2027-01-02 15:25:08.567814+00', 'owner', NULL, NULL, 'forget', false, 'default', '66417dc9cfcde0171601', '{}');
INSERT INTO memtend.audit VALUES (14, '2027-01-02 15:25:08.576932+00', 'owner', NULL, NULL, 'remember', false, 'global', '66417dc9d1e616e930de', '{}');
INSERT INTO memtend.audit VALUES (15, '2027-01-02 15:25:08.583789+00', 'owner', NULL, NULL, 'remember', false, 'seed', '66417dc9d2cbe263ff81', '{}');
INSERT INTO memtend.audit VALUES (16, '2027-01-02 15:25:08.583789+00', 'owner', NULL, NULL, 'remember', false, 'seed', '66417dc9d2cbe263ff82', '{}');
INSERT INTO memtend.audit VALUES (17, '2027-01-02 15:25:08.585644+00', 'owner', NULL, NULL, 'remember', false, 'pump', '66417dc9d47936b39379', '{}');
INSERT INTO memtend.audit VALUES (18, '2027-01-02 15:25:08.585644+00', 'owner', NULL, NULL, 'remember', false, 'pump', '66417dc9d47936b3937a', '{}');
INSERT INTO memtend.audit VALUES (19, '2027-01-02 15:25:08.590252+00', 'owner', NULL, NULL, 'remember', false, 'tank', '66417dc9d4e2f04d6b45', '{}');
INSERT INTO memtend.audit VALUES (20, '2027-01-02 15:25:08.590252+00', 'owner', NULL, NULL, 'remember', false, 'tank', '66417dc9d4e2f04d6b46', '{}');
INSERT INTO memtend.audit VALUES (21, '2027-01-02 15:25:08.599439+00', 'owner', NULL, NULL, 'token', false, NULL, NULL, '{"created":"b47bb53292cd","name":"ada","role":"member"}');
INSERT INTO memtend.audit VALUES (22, '2027-01-02 15:25:08.607525+00', 'ada', 'scribe', NULL, 'remember', false, 'default', '66417dc9d9c095b2f922', '{}');
INSERT INTO memtend.audit VALUES (23, '2027-01-02 15:25:08.616005+00', 'owner', NULL, 'hygiene', 'schedule', false, NULL, NULL, '{"cron":"0 4 * * WED","enabled":true,"write":false}');
INSERT INTO memtend.audit VALUES (24, '2027-01-02 15:25:08.846833+00', 'owner', NULL, 'consolidation', 'supersede', false, 'seed', '66417dc9d2cbe263ff82', '{"by":"fix","from":"unconfirmed","to":"superseded"}');
INSERT INTO memtend.audit VALUES (25, '2027-01-02 15:25:08.912743+00', 'owner', NULL, 'consolidation', 'task', false, NULL, NULL, '{"run":"2b916b813d","status":"completed"}');
INSERT INTO memtend.audit VALUES (26, '2027-01-02 15:25:09.045091+00', 'owner', NULL, NULL, 'review', false, 'tank', NULL, '{"decision":"dismiss","finding":"2699ad36c6cd","check":"conflict"}');
INSERT INTO memtend.derivations VALUES ('66417dc9c6b440a65efb', '66417dc9b8dad4a5a66e', 'owner');
INSERT INTO memtend.edits VALUES ('20270102152508839569-936ace815d-0000000', '2b916b813d', '20270102152508839569-936ace815d', 'postgresql://formats', 'owner', 'seed', '66417dc9d2cbe263ff82', '2d635772b054', 'done', '{"id": "66417dc9d2cbe263ff82", "owner": "owner", "namespace": "seed", "text": "Seed is ordered by post", "type": null, "memory_class": null, "tags": [], "context": null, "metadata": {}, "session": null, "agent": null, "status": "unconfirmed", "successor": null, "former_successor": null, "reason": null, "deleted_with": null, "created_at": "2027-01-02T15:25:08.577468+00:00", "updated_at": "2027-01-02T15:25:08.577468+00:00", "observed_at": null, "expires_at": null, "status_changed_at": null, "confirmed_at": null, "deleted_at": null, "archived_at": null, "derived_from": []}', NULL, '{"id": "66417dc9d2cbe263ff82", "owner": "owner", "namespace": "seed", "text": "Seed is ordered by post", "type": null, "memory_class": null, "tags": [], "context": null, "metadata": {}, "session": null, "agent": null, "status": "superseded", "successor": "66417dc9d2cbe263ff81", "former_successor": null, "reason": "duplicate", "deleted_with": null, "created_at": "2027-01-02T15:25:08.577468+00:00", "updated_at": "2027-01-02T15:25:08.577468+00:00", "observed_at": null, "expires_at": null, "status_changed_at": "2027-01-02T15:25:08.831853+00:00", "confirmed_at": null, "deleted_at": null, "archived_at": null, "derived_from": []}', false, NULL);
INSERT INTO memtend.findings VALUES ('096d8470c31b', 'postgresql://formats', 'owner', 'pump', 'conflict', 'warning', NULL, '{"id":"096d8470c31b","check":"conflict","severity":"warning","message":"2 memories disagree: same but for 10 → 25. No dates show which is newer.","location":"pump:66417dc9d47936b39379","memories":[{"id":"66417dc9d47936b39379","ref":"66417dc9d47936b39379","version":"171255aa63ad321df8076e918fa4e9c0","location":"pump:66417dc9d47936b39379","text":"The pump runs for 10 minutes.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:08.584337Z","updated_at":"2027-01-02T15:25:08.584337Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"pump","content":"62979f5642682c78510e00c9e463be12","agent":null,"reason":null},{"id":"66417dc9d47936b3937a","ref":"66417dc9d47936b3937a","version":"afe719fc741931130f4d572e51e6ae56","location":"pump:66417dc9d47936b3937a","text":"The pump runs for 25 minutes.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:08.584337Z","updated_at":"2027-01-02T15:25:08.584337Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"pump","content":"5d20b80bd42520a482a20cb0b4537001","agent":null,"reason":null}],"fix":null,"source":"postgresql://formats","namespace":"pump","owner":"owner"}', NULL, '2027-01-02 15:25:09.013043+00');
INSERT INTO memtend.findings VALUES ('2699ad36c6cd', 'postgresql://formats', 'owner', 'tank', 'conflict', 'warning', NULL, '{"id":"2699ad36c6cd","check":"conflict","severity":"warning","message":"2 memories disagree: same but for 10 → 25. No dates show which is newer.","location":"tank:66417dc9d4e2f04d6b45","memories":[{"id":"66417dc9d4e2f04d6b45","ref":"66417dc9d4e2f04d6b45","version":"d6378941582b92b92c232f93ad83e5aa","location":"tank:66417dc9d4e2f04d6b45","text":"The tank holds 10 litres.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:08.586029Z","updated_at":"2027-01-02T15:25:08.586029Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"tank","content":"c6868f0243fc8e710ad423b2f01f7368","agent":null,"reason":null},{"id":"66417dc9d4e2f04d6b46","ref":"66417dc9d4e2f04d6b46","version":"c4ac8290f062b636ea17d5d68e0f3118","location":"tank:66417dc9d4e2f04d6b46","text":"The tank holds 25 litres.","role":"note","file":null,"line":null,"heading":[],"about":null,"scope":"","section":"","type":null,"memory_class":null,"tags":[],"context":null,"session":null,"metadata":{},"status":"unconfirmed","successor":null,"deleted":false,"archived":false,"created_at":"2027-01-02T15:25:08.586029Z","updated_at":"2027-01-02T15:25:08.586029Z","observed_at":null,"used_at":null,"expires_at":null,"status_changed_at":null,"owner":"owner","namespace":"tank","content":"b53e06933f539bf8d850a7432529fab1","agent":null,"reason":null}],"fix":null,"source":"postgresql://formats","namespace":"tank","owner":"owner"}', NULL, '2027-01-02 15:25:09.013043+00');
INSERT INTO memtend.keywords VALUES ('66417dc9b8dad4a5a66e', 'owner', 'farm.orchard', 'eac45765201f6fe74324db64a8709f54', '{-964019011,-1220649252,1689852086,-601214782,-2077165861,-863470374,1613183471,1337818896,1784284800,2128001463,370311345}');
INSERT INTO memtend.keywords VALUES ('66417dc9c6b440a65efb', 'owner', 'default', '7b4d043a12f72b3787c8b639cc8840fe', '{935181349,-81237498,-601214782,-2077165861}');
INSERT INTO memtend.keywords VALUES ('66417dc9c9f0618c0284', 'owner', 'default', 'e76b79361433a6ab91ad547cfd222c35', '{1106650728,-94281841}');
INSERT INTO memtend.keywords VALUES ('66417dc9ca61f18fa2e1', 'owner', 'default', 'e4af101e770d8d204e6a2bda67252798', '{1106650728,-1640576332}');
INSERT INTO memtend.keywords VALUES ('66417dc9cc14343362f0', 'owner', 'default', '3882ab8dee4684156cd6f28e85b92191', '{1590692035,-420189116,397744737}');
INSERT INTO memtend.keywords VALUES ('66417dc9cfcde0171601', 'owner', 'default', '0e6bf41b366412580b05ec1035b43f5e', '{405775881,255050412,1281323093}');
INSERT INTO memtend.keywords VALUES ('66417dc9d1e616e930de', 'global', 'global', 'ed5aa75b60c370217fe03678c22bfc0f', '{1806468555,-1536130140,375504177}');
INSERT INTO memtend.keywords VALUES ('66417dc9d2cbe263ff81', 'owner', 'seed', '39f6f16f1668130c0f77888ac5ba8acc', '{1149756166,-181824616,1519021197}');
INSERT INTO memtend.keywords VALUES ('66417dc9d2cbe263ff82', 'owner', 'seed', 'a157b19104ec15472451ce8a967cd197', '{1149756166,-181824616,1519021197}');
INSERT INTO memtend.keywords VALUES ('66417dc9d47936b39379', 'owner', 'pump', '62979f5642682c78510e00c9e463be12', '{-1743277587,1349952704,-1587730975,-1496898860}');
INSERT INTO memtend.keywords VALUES ('66417dc9d47936b3937a', 'owner', 'pump', '5d20b80bd42520a482a20cb0b4537001', '{-1743277587,1349952704,-98925907,-1496898860}');
INSERT INTO memtend.keywords VALUES ('66417dc9d4e2f04d6b45', 'owner', 'tank', 'c6868f0243fc8e710ad423b2f01f7368', '{-1391282375,533335303,-1587730975,-487928854}');
INSERT INTO memtend.keywords VALUES ('66417dc9d4e2f04d6b46', 'owner', 'tank', 'b53e06933f539bf8d850a7432529fab1', '{-1391282375,533335303,-98925907,-487928854}');
INSERT INTO memtend.keywords VALUES ('66417dc9d9c095b2f922', 'ada', 'default', 'faaa49fb2743e099dd2d4ae01aaeb6f6', '{-1922005144,-873445365,1189981892,108633527}');
INSERT INTO memtend.memories VALUES ('66417dc9b8dad4a5a66e', 'owner', 'farm.orchard', 'Pear trees stand in the north row, près du café 梨.
They are pruned in March.', 'eac45765201f6fe74324db64a8709f54', 'decision', 'procedural', '["repo:farm","trees"]', 'The orchard''s plan', '{"rows":[1,2.5],"signed":{"by":null}}', 's1', NULL, 'confirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.471208+00', '2027-01-02 15:25:08.471208+00', '2025-03-04 05:06:07.00089+00', '2199-01-01 00:00:00+00', '2027-01-02 15:25:08.504057+00', '2027-01-02 15:25:08.504057+00', NULL, NULL, '2027-01-02 15:25:08.522581+00', 2);
INSERT INTO memtend.memories VALUES ('66417dc9c6b440a65efb', 'owner', 'default', 'Ladders are kept by the north row.', '7b4d043a12f72b3787c8b639cc8840fe', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.527936+00', '2027-01-02 15:25:08.527936+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 3);
INSERT INTO memtend.memories VALUES ('66417dc9ca61f18fa2e1', 'owner', 'default', 'The tractor is blue.', 'e4af101e770d8d204e6a2bda67252798', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.543005+00', '2027-01-02 15:25:08.543005+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 5);
INSERT INTO memtend.memories VALUES ('66417dc9c9f0618c0284', 'owner', 'default', 'The tractor is red.', 'e76b79361433a6ab91ad547cfd222c35', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'superseded', '66417dc9ca61f18fa2e1', NULL, NULL, NULL, '2027-01-02 15:25:08.541187+00', '2027-01-02 15:25:08.541187+00', NULL, NULL, '2027-01-02 15:25:08.546959+00', NULL, NULL, NULL, NULL, 5);
INSERT INTO memtend.memories VALUES ('66417dc9cc14343362f0', 'owner', 'default', 'The fence needs mending.', '3882ab8dee4684156cd6f28e85b92191', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'resolved', NULL, NULL, 'It was mended.', NULL, '2027-01-02 15:25:08.549954+00', '2027-01-02 15:25:08.549954+00', NULL, NULL, '2027-01-02 15:25:08.55437+00', NULL, NULL, NULL, NULL, 7);
INSERT INTO memtend.memories VALUES ('66417dc9cd7d840d9ef9', 'owner', 'default', 'The old barn had a tin roof.', 'b42b306a68ad865f890b6501385be2a5', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.555733+00', '2027-01-02 15:25:08.555733+00', NULL, NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.55922+00', NULL, 9);
INSERT INTO memtend.memories VALUES ('66417dc9cfcde0171601', 'owner', 'default', 'Geese sleep in the shed.', '0e6bf41b366412580b05ec1035b43f5e', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.565211+00', '2027-01-02 15:25:08.565211+00', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.567111+00', NULL, NULL, 11);
INSERT INTO memtend.memories VALUES ('66417dc9d1e616e930de', 'global', 'global', 'The market opens at dawn.', 'ed5aa75b60c370217fe03678c22bfc0f', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.57379+00', '2027-01-02 15:25:08.57379+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2);
INSERT INTO memtend.memories VALUES ('66417dc9d2cbe263ff81', 'owner', 'seed', 'Seed is ordered by post.', '39f6f16f1668130c0f77888ac5ba8acc', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.577468+00', '2027-01-02 15:25:08.577468+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 12);
INSERT INTO memtend.memories VALUES ('66417dc9d47936b39379', 'owner', 'pump', 'The pump runs for 10 minutes.', '62979f5642682c78510e00c9e463be12', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.584337+00', '2027-01-02 15:25:08.584337+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 13);
INSERT INTO memtend.memories VALUES ('66417dc9d47936b3937a', 'owner', 'pump', 'The pump runs for 25 minutes.', '5d20b80bd42520a482a20cb0b4537001', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.584337+00', '2027-01-02 15:25:08.584337+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 13);
INSERT INTO memtend.memories VALUES ('66417dc9d4e2f04d6b45', 'owner', 'tank', 'The tank holds 10 litres.', 'c6868f0243fc8e710ad423b2f01f7368', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.586029+00', '2027-01-02 15:25:08.586029+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 14);
INSERT INTO memtend.memories VALUES ('66417dc9d4e2f04d6b46', 'owner', 'tank', 'The tank holds 25 litres.', 'b53e06933f539bf8d850a7432529fab1', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.586029+00', '2027-01-02 15:25:08.586029+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 14);
INSERT INTO memtend.memories VALUES ('66417dc9d9c095b2f922', 'ada', 'default', 'Ada keeps her boots in the porch.', 'faaa49fb2743e099dd2d4ae01aaeb6f6', NULL, NULL, '[]', NULL, '{}', NULL, 'scribe', 'unconfirmed', NULL, NULL, NULL, NULL, '2027-01-02 15:25:08.605958+00', '2027-01-02 15:25:08.605958+00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1);
INSERT INTO memtend.memories VALUES ('66417dc9d2cbe263ff82', 'owner', 'seed', 'Seed is ordered by post', 'a157b19104ec15472451ce8a967cd197', NULL, NULL, '[]', NULL, '{}', NULL, NULL, 'superseded', '66417dc9d2cbe263ff81', NULL, 'duplicate', NULL, '2027-01-02 15:25:08.577468+00', '2027-01-02 15:25:08.577468+00', NULL, NULL, '2027-01-02 15:25:08.831853+00', NULL, NULL, NULL, NULL, 15);
INSERT INTO memtend.memtend_version VALUES ('0001');
INSERT INTO memtend.models VALUES ('words', 16);
INSERT INTO memtend.namespaces VALUES ('owner', 'farm.orchard', 'words', NULL);
INSERT INTO memtend.namespaces VALUES ('owner', 'default', 'words', NULL);
INSERT INTO memtend.namespaces VALUES ('global', 'global', 'words', NULL);
INSERT INTO memtend.namespaces VALUES ('owner', 'seed', 'words', NULL);
INSERT INTO memtend.namespaces VALUES ('owner', 'pump', 'words', NULL);
INSERT INTO memtend.namespaces VALUES ('owner', 'tank', 'words', NULL);
INSERT INTO memtend.namespaces VALUES ('ada', 'default', 'words', NULL);
INSERT INTO memtend.quiet VALUES ('2699ad36c6cd', 'postgresql://formats', 'owner', 'dismissed', '2027-01-02 15:25:09.043748+00');
INSERT INTO memtend.revisions VALUES ('global', 2, 0);
INSERT INTO memtend.revisions VALUES ('ada', 1, 0);
INSERT INTO memtend.revisions VALUES ('owner', 15, 0);
INSERT INTO memtend.run_sources VALUES ('2b916b813d', 'postgresql://formats', '{"kind":"memtend","location":"postgresql://formats","options":{}}', 1, 0);
INSERT INTO memtend.runs VALUES ('2b916b813d', 'owner', 'consolidation', '2027-01-02 15:25:08.6605+00', NULL);
INSERT INTO memtend.scans VALUES ('postgresql://formats', '2027-01-02', '2027-01-02 15:25:09.026593+00', 10, '{"totals":{"characters":320,"memories":10,"namespaces":7},"indexed":{"keywords":14,"vectors":14},"to index":{"keywords":14,"vectors":14},"statuses":{"archived":1,"confirmed":1,"deleted":1,"resolved":1,"superseded":2,"unconfirmed":9},"types":{"decision":1},"repositories":{"farm":1},"findings":{"warning":2}}');
INSERT INTO memtend.schedules VALUES ('hygiene', '0 4 * * WED', 'Etc/UTC', true, '{"task":{"name":"hygiene","display_name":"Hygiene","description":"Count, archive what was retired long ago, repair the indexes, and look for secrets.","file":null,"checks":["secret","injection","expired","structure","drift"],"prompt":null,"sources":[],"cron":"0 4 * * WED","timezone":null,"timeout_seconds":null,"max_turns":50},"sources":[{"kind":"memtend","location":"postgresql://formats","options":{}}],"namespace":null,"repo":null,"project":null,"fences":{},"write":false,"dry_run":false}', 'owner', '2027-01-06 04:00:00+00', NULL);
INSERT INTO memtend.sessions VALUES ('owner', 's1', 'Plan the orchard', 'The rows were laid out.', NULL, '2027-01-02 15:25:08.458984+00');
INSERT INTO memtend.tags VALUES ('66417dc9b8dad4a5a66e', 'trees', 'owner');
INSERT INTO memtend.tags VALUES ('66417dc9b8dad4a5a66e', 'repo:farm', 'owner');
INSERT INTO memtend.task_decisions VALUES (2, '2b916b813d', 0, false, '2027-01-02 15:25:08.860588+00', 'applied', 'duplicate', '"seed:66417dc9d2cbe263ff82: Remove the duplicate. Repeats seed:66417dc9d2cbe263ff81."', 'postgresql://formats', 'owner', 'seed', '2d635772b054', '["66417dc9d2cbe263ff81","66417dc9d2cbe263ff82"]');
INSERT INTO memtend.task_decisions VALUES (3, '2b916b813d', 0, false, '2027-01-02 15:25:08.890587+00', 'queued', 'conflict', '"pump:66417dc9d47936b39379: 2 memories disagree: same but for 10 → 25. No dates show which is newer."', 'postgresql://formats', 'owner', 'pump', '096d8470c31b', '["66417dc9d47936b39379","66417dc9d47936b3937a"]');
INSERT INTO memtend.task_decisions VALUES (4, '2b916b813d', 0, false, '2027-01-02 15:25:08.890587+00', 'queued', 'conflict', '"tank:66417dc9d4e2f04d6b45: 2 memories disagree: same but for 10 → 25. No dates show which is newer."', 'postgresql://formats', 'owner', 'tank', '2699ad36c6cd', '["66417dc9d4e2f04d6b45","66417dc9d4e2f04d6b46"]');
INSERT INTO memtend.task_runs VALUES ('479e5fe2a0', 'scan', 'completed', '{"task":{"name":"scan","display_name":"Scan","description":"Run every check and refresh the findings that wait for review. It changes no memory.","file":null,"checks":["secret","injection","duplicate","conflict","outdated","dead-path","expired","echo","noise","overlap","relative-date","stale","structure","drift"],"prompt":null,"sources":[],"cron":"0 2 * * *","timezone":null,"timeout_seconds":null,"max_turns":50},"sources":[{"kind":"memtend","location":"postgresql://formats","options":{}}],"namespace":null,"repo":null,"project":null,"fences":{},"write":false,"dry_run":false}', 'owner', false, '2027-01-02 15:25:08.955174+00', '2027-01-02 15:25:09.027752+00', 0, false, false, 0, 2, 0, 0, '[]', NULL, 'postgresql://formats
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
INSERT INTO memtend.task_runs VALUES ('2b916b813d', 'consolidation', 'completed', '{"task":{"name":"consolidation","display_name":"Consolidation","description":"Supersede copies, merge overlapping notes, resolve notes on deleted files, find themes.","file":null,"checks":["duplicate","conflict","dead-path","overlap"],"prompt":null,"sources":[],"cron":"0 3 * * SUN","timezone":null,"timeout_seconds":null,"max_turns":50},"sources":[{"kind":"memtend","location":"postgresql://formats","options":{}}],"namespace":null,"repo":null,"project":null,"fences":{},"write":false,"dry_run":false}', 'owner', false, '2027-01-02 15:25:08.6605+00', '2027-01-02 15:25:08.910903+00', 0, false, false, 1, 2, 0, 0, '[]', NULL, 'postgresql://formats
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
INSERT INTO memtend.task_sources VALUES ('postgresql://formats', '{"kind":"memtend","location":"postgresql://formats","options":{}}');
INSERT INTO memtend.tokens VALUES ('b47bb53292cd', 'ada', 'bd57bc7e8159356f7847ad820fca678fde096d9936ba891c5122c16f9012486a', '2027-01-02 15:25:08.5973+00', NULL);
INSERT INTO memtend.users VALUES ('ada', 'member', NULL, '2027-01-02 15:25:08.5973+00');
INSERT INTO memtend.vectors VALUES ('66417dc9b8dad4a5a66e', 'words', 'owner', 'farm.orchard', 'eac45765201f6fe74324db64a8709f54', '[-0.57665676,0.20310612,-0.113704756,-0.38835332,0.12257348,-0.46504134,0.039917164,-0.10184537,-0.15775298,0.046714958,0.18686688,0.07424107,-0.108590364,-0.018502304,0.35179618,-0.1257786]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9c6b440a65efb', 'words', 'owner', 'default', '7b4d043a12f72b3787c8b639cc8840fe', '[0.15419556,0.30434752,0.45159602,-0.0043181493,0.03619778,-0.10211041,-0.20362869,0.27283722,-0.4069684,-0.3267876,-0.24259858,0.09192788,0.22192955,-0.07734715,0.1738756,-0.35610512]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9c9f0618c0284', 'words', 'owner', 'default', 'e76b79361433a6ab91ad547cfd222c35', '[0.1980098,-0.11124801,0.1588479,-0.17406327,0.064359166,-0.051023684,-0.33464494,-0.09964231,0.13278778,-0.17595711,-0.6398071,-0.10423132,0.1505715,-0.096355066,-0.3773378,0.34795588]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9ca61f18fa2e1', 'words', 'owner', 'default', 'e4af101e770d8d204e6a2bda67252798', '[0.09166673,0.5273256,-0.13602674,0.028635845,0.4446992,0.25036007,-0.24949473,0.111775935,0.2926488,-0.03210652,-0.005747132,-0.33400458,-0.2608493,0.124141015,-0.18737546,0.20541064]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9cc14343362f0', 'words', 'owner', 'default', '3882ab8dee4684156cd6f28e85b92191', '[-0.103110455,0.24306479,0.38405427,-0.061234973,0.21231633,-0.62061393,0.16358715,0.07092311,-0.37176737,-0.05223375,0.07556172,0.14495543,0.14595234,0.035527684,0.35358414,-0.041983366]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9cfcde0171601', 'words', 'owner', 'default', '0e6bf41b366412580b05ec1035b43f5e', '[0.051122133,0.030334642,-0.3335068,-0.14372654,-0.039640848,0.06528761,0.3116432,-0.24585204,0.08621852,0.23997985,0.10466378,-0.19562972,-0.18002775,-0.060450353,0.6742041,-0.31035274]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d1e616e930de', 'words', 'global', 'global', 'ed5aa75b60c370217fe03678c22bfc0f', '[0.2356524,0.43632495,0.22142822,-0.40435323,-0.01094459,-0.14994343,-0.33814222,-0.057804123,0.18831657,-0.14818117,-0.30416468,0.2835267,-0.15661596,0.2473116,-0.29177105,-0.0112217115]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d2cbe263ff81', 'words', 'owner', 'seed', '39f6f16f1668130c0f77888ac5ba8acc', '[0.3969018,0.44777,0.26605624,-0.10267341,-0.1405408,-0.39632973,0.028891666,0.025732527,0.20871085,0.15143867,-0.07088612,0.18219523,0.295249,0.07578632,-0.42817426,0.0368078]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d2cbe263ff82', 'words', 'owner', 'seed', 'a157b19104ec15472451ce8a967cd197', '[0.3969018,0.44777,0.26605624,-0.10267341,-0.1405408,-0.39632973,0.028891666,0.025732527,0.20871085,0.15143867,-0.07088612,0.18219523,0.295249,0.07578632,-0.42817426,0.0368078]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d47936b39379', 'words', 'owner', 'pump', '62979f5642682c78510e00c9e463be12', '[-0.29105952,0.640278,0.023587141,-0.12686752,-0.3724272,0.17706029,0.09927815,-0.14061286,-0.1148539,-0.11146817,-0.03182924,0.2956531,0.41328833,-0.027454464,0.053407613,0.023290057]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d47936b3937a', 'words', 'owner', 'pump', '5d20b80bd42520a482a20cb0b4537001', '[-0.016987901,0.55376387,0.28871682,-0.16524376,-0.44716018,0.010910952,0.15139765,0.030278062,-0.22575267,-0.35826853,-0.15414572,0.24423495,0.29029384,-0.020811578,0.0058884122,-0.10494893]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d4e2f04d6b45', 'words', 'owner', 'tank', 'c6868f0243fc8e710ad423b2f01f7368', '[0.04247895,0.33668905,0.026803281,0.09315049,0.024301516,0.39539745,-0.132183,-0.26988393,-0.06499335,-0.19898383,0.17179608,0.3679025,0.4607523,-0.28027675,0.28939283,-0.2119443]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d4e2f04d6b46', 'words', 'owner', 'tank', 'b53e06933f539bf8d850a7432529fab1', '[0.3143561,0.29105046,0.35258275,0.0029635634,-0.14561807,0.14930077,-0.022962557,-0.03504235,-0.21151288,-0.4862078,-0.018214496,0.29165334,0.30159554,-0.22332905,0.18547663,-0.32423666]', false);
INSERT INTO memtend.vectors VALUES ('66417dc9d9c095b2f922', 'words', 'ada', 'default', 'faaa49fb2743e099dd2d4ae01aaeb6f6', '[-0.06743468,0.2021867,0.07286969,-0.30187613,0.21105985,0.40507448,-0.10401164,0.5774861,-0.18100484,0.15766123,0.28200102,-0.0621286,0.028731309,0.0009037769,0.39568245,-0.08245276]', false);
SELECT pg_catalog.setval('memtend.audit_id_seq', 26, true);
SELECT pg_catalog.setval('memtend.maintenance_id_seq', 1, false);
SELECT pg_catalog.setval('memtend.task_decisions_id_seq', 4, true);
ALTER TABLE ONLY memtend.memtend_version
    ADD CONSTRAINT memtend_version_pkey PRIMARY KEY (version_num);
ALTER TABLE ONLY memtend.answers
    ADD CONSTRAINT pk_answers PRIMARY KEY (id);
ALTER TABLE ONLY memtend.audit
    ADD CONSTRAINT pk_audit PRIMARY KEY (id);
ALTER TABLE ONLY memtend.derivations
    ADD CONSTRAINT pk_derivations PRIMARY KEY (memory, origin);
ALTER TABLE ONLY memtend.edits
    ADD CONSTRAINT pk_edits PRIMARY KEY (id);
ALTER TABLE ONLY memtend.embedding_jobs
    ADD CONSTRAINT pk_embedding_jobs PRIMARY KEY (owner, namespace, model);
ALTER TABLE ONLY memtend.findings
    ADD CONSTRAINT pk_findings PRIMARY KEY (id);
ALTER TABLE ONLY memtend.keywords
    ADD CONSTRAINT pk_keywords PRIMARY KEY (memory);
ALTER TABLE ONLY memtend.maintenance
    ADD CONSTRAINT pk_maintenance PRIMARY KEY (id);
ALTER TABLE ONLY memtend.memories
    ADD CONSTRAINT pk_memories PRIMARY KEY (id);
ALTER TABLE ONLY memtend.models
    ADD CONSTRAINT pk_models PRIMARY KEY (name);
ALTER TABLE ONLY memtend.namespaces
    ADD CONSTRAINT pk_namespaces PRIMARY KEY (owner, name);
ALTER TABLE ONLY memtend.quiet
    ADD CONSTRAINT pk_quiet PRIMARY KEY (finding);
ALTER TABLE ONLY memtend.revisions
    ADD CONSTRAINT pk_revisions PRIMARY KEY (owner);
ALTER TABLE ONLY memtend.run_sources
    ADD CONSTRAINT pk_run_sources PRIMARY KEY (run, source);
ALTER TABLE ONLY memtend.runs
    ADD CONSTRAINT pk_runs PRIMARY KEY (id);
ALTER TABLE ONLY memtend.scans
    ADD CONSTRAINT pk_scans PRIMARY KEY (source, day);
ALTER TABLE ONLY memtend.schedules
    ADD CONSTRAINT pk_schedules PRIMARY KEY (task);
ALTER TABLE ONLY memtend.sessions
    ADD CONSTRAINT pk_sessions PRIMARY KEY (owner, id);
ALTER TABLE ONLY memtend.tags
    ADD CONSTRAINT pk_tags PRIMARY KEY (memory, tag);
ALTER TABLE ONLY memtend.task_decisions
    ADD CONSTRAINT pk_task_decisions PRIMARY KEY (id);
ALTER TABLE ONLY memtend.task_runs
    ADD CONSTRAINT pk_task_runs PRIMARY KEY (id);
ALTER TABLE ONLY memtend.task_shares
    ADD CONSTRAINT pk_task_shares PRIMARY KEY (run, number);
ALTER TABLE ONLY memtend.task_sources
    ADD CONSTRAINT pk_task_sources PRIMARY KEY (source);
ALTER TABLE ONLY memtend.tokens
    ADD CONSTRAINT pk_tokens PRIMARY KEY (id);
ALTER TABLE ONLY memtend.tombstones
    ADD CONSTRAINT pk_tombstones PRIMARY KEY (owner, namespace, content);
ALTER TABLE ONLY memtend.users
    ADD CONSTRAINT pk_users PRIMARY KEY (name);
ALTER TABLE ONLY memtend.vectors
    ADD CONSTRAINT pk_vectors PRIMARY KEY (memory, model);
ALTER TABLE ONLY memtend.tokens
    ADD CONSTRAINT uq_tokens_hash UNIQUE (hash);
CREATE INDEX ix_audit_memory ON memtend.audit USING btree (memory);
CREATE INDEX ix_audit_refused_at ON memtend.audit USING btree (refused, at);
CREATE INDEX ix_derivations_origin ON memtend.derivations USING btree (origin);
CREATE INDEX ix_edits_batch ON memtend.edits USING btree (batch);
CREATE INDEX ix_edits_run ON memtend.edits USING btree (run);
CREATE INDEX ix_edits_source_state ON memtend.edits USING btree (source, state);
CREATE INDEX ix_edits_unit ON memtend.edits USING btree (unit);
CREATE INDEX ix_embedding_jobs_state ON memtend.embedding_jobs USING btree (state);
CREATE INDEX ix_findings_check_name_severity ON memtend.findings USING btree (check_name, severity);
CREATE INDEX ix_findings_source_owner_namespace ON memtend.findings USING btree (source, owner, namespace);
CREATE INDEX ix_keywords_owner_namespace ON memtend.keywords USING btree (owner, namespace);
CREATE INDEX ix_keywords_terms ON memtend.keywords USING gin (terms);
CREATE INDEX ix_maintenance_action_finished_at ON memtend.maintenance USING btree (action, finished_at);
CREATE INDEX ix_memories_content ON memtend.memories USING btree (content);
CREATE INDEX ix_memories_created_at ON memtend.memories USING btree (created_at);
CREATE INDEX ix_memories_former_successor ON memtend.memories USING btree (former_successor) WHERE (former_successor IS NOT NULL);
CREATE INDEX ix_memories_owner_namespace ON memtend.memories USING btree (owner, namespace);
CREATE INDEX ix_memories_owner_revision ON memtend.memories USING btree (owner, revision);
CREATE INDEX ix_memories_successor ON memtend.memories USING btree (successor) WHERE (successor IS NOT NULL);
CREATE INDEX ix_quiet_source ON memtend.quiet USING btree (source);
CREATE INDEX ix_runs_started_at ON memtend.runs USING btree (started_at);
CREATE INDEX ix_tags_tag ON memtend.tags USING btree (tag);
CREATE INDEX ix_task_decisions_run_id ON memtend.task_decisions USING btree (run, id);
CREATE INDEX ix_task_runs_started_at ON memtend.task_runs USING btree (started_at);
CREATE INDEX ix_task_runs_status ON memtend.task_runs USING btree (status);
CREATE INDEX ix_vectors_hnsw_30a8407a4933 ON memtend.vectors USING hnsw (((vector)::public.halfvec(16)) public.halfvec_ip_ops) WHERE ((model = 'words'::text) AND indexed);
CREATE INDEX ix_vectors_owner_namespace ON memtend.vectors USING btree (owner, namespace);
CREATE INDEX ix_vectors_waiting ON memtend.vectors USING btree (model) WHERE (NOT indexed);
ALTER TABLE memtend.answers ENABLE ROW LEVEL SECURITY;
CREATE POLICY application_all ON memtend.answers TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_all ON memtend.edits TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_all ON memtend.findings TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_all ON memtend.quiet TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_all ON memtend.runs TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_all ON memtend.sessions TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_all ON memtend.task_decisions TO memtend_formats_application USING ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_delete ON memtend.derivations FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.embedding_jobs FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.keywords FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.memories FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.namespaces FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.revisions FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.tags FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.tombstones FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_delete ON memtend.vectors FOR DELETE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.audit FOR INSERT TO memtend_formats_application WITH CHECK ((owner = current_setting('memtend.owner'::text, true)));
CREATE POLICY application_insert ON memtend.derivations FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.embedding_jobs FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.keywords FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.memories FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.namespaces FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.revisions FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.tags FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.tombstones FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_insert ON memtend.vectors FOR INSERT TO memtend_formats_application WITH CHECK (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_select ON memtend.audit FOR SELECT TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR (current_setting('memtend.admin'::text, true) = 'on'::text)));
CREATE POLICY application_select ON memtend.derivations FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.embedding_jobs FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.keywords FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.memories FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.models FOR SELECT TO memtend_formats_application USING (true);
CREATE POLICY application_select ON memtend.namespaces FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.revisions FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.tags FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.tombstones FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_select ON memtend.vectors FOR SELECT TO memtend_formats_application USING ((owner = ANY (ARRAY[current_setting('memtend.owner'::text, true), 'global'::text])));
CREATE POLICY application_update ON memtend.derivations FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.embedding_jobs FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.keywords FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.memories FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.namespaces FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.revisions FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.tags FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.tombstones FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
CREATE POLICY application_update ON memtend.vectors FOR UPDATE TO memtend_formats_application USING (((owner = current_setting('memtend.owner'::text, true)) OR ((owner = 'global'::text) AND (current_setting('memtend.admin'::text, true) = 'on'::text))));
ALTER TABLE memtend.audit ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.derivations ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.edits ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.embedding_jobs ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.findings ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.keywords ENABLE ROW LEVEL SECURITY;
CREATE POLICY maintenance ON memtend.answers TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.audit TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.derivations TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.edits TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.embedding_jobs TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.findings TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.keywords TO memtend_formats_maintenance USING (true);
ALTER TABLE memtend.maintenance ENABLE ROW LEVEL SECURITY;
CREATE POLICY maintenance ON memtend.maintenance TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.memories TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.models TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.namespaces TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.quiet TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.revisions TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.run_sources TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.runs TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.scans TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.schedules TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.sessions TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.tags TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.task_decisions TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.task_runs TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.task_shares TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.task_sources TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.tokens TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.tombstones TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.users TO memtend_formats_maintenance USING (true);
CREATE POLICY maintenance ON memtend.vectors TO memtend_formats_maintenance USING (true);
ALTER TABLE memtend.memories ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.models ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.namespaces ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.quiet ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.revisions ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.run_sources ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.runs ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.scans ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.schedules ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.sessions ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.tags ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_decisions ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_runs ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_shares ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.task_sources ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.tokens ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.tombstones ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.users ENABLE ROW LEVEL SECURITY;
ALTER TABLE memtend.vectors ENABLE ROW LEVEL SECURITY;
GRANT USAGE ON SCHEMA memtend TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.answers TO memtend_formats_application;
GRANT SELECT,INSERT ON TABLE memtend.audit TO memtend_formats_application;
GRANT USAGE ON SEQUENCE memtend.audit_id_seq TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.derivations TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.edits TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.embedding_jobs TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.findings TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.keywords TO memtend_formats_application;
GRANT SELECT ON TABLE memtend.keyword_matches TO memtend_formats_application;
GRANT USAGE ON SEQUENCE memtend.maintenance_id_seq TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.memories TO memtend_formats_application;
GRANT SELECT ON TABLE memtend.models TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.namespaces TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.quiet TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.revisions TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.runs TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.sessions TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.tags TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.task_decisions TO memtend_formats_application;
GRANT USAGE ON SEQUENCE memtend.task_decisions_id_seq TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.tombstones TO memtend_formats_application;
GRANT SELECT,INSERT,DELETE,UPDATE ON TABLE memtend.vectors TO memtend_formats_application;
