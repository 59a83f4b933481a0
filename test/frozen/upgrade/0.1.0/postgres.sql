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

CREATE SCHEMA graphile_worker;


CREATE TYPE graphile_worker.job_spec AS (
	identifier text,
	payload json,
	queue_name text,
	run_at timestamp with time zone,
	max_attempts smallint,
	job_key text,
	priority smallint,
	flags text[]
);


SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE graphile_worker._private_jobs (
    id bigint NOT NULL,
    job_queue_id integer,
    task_id integer NOT NULL,
    payload json DEFAULT '{}'::json NOT NULL,
    priority smallint DEFAULT 0 NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    max_attempts smallint DEFAULT 25 NOT NULL,
    last_error text,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    key text,
    locked_at timestamp with time zone,
    locked_by text,
    revision integer DEFAULT 0 NOT NULL,
    flags jsonb,
    is_available boolean GENERATED ALWAYS AS (((locked_at IS NULL) AND (attempts < max_attempts))) STORED NOT NULL,
    CONSTRAINT jobs_key_check CHECK (((length(key) > 0) AND (length(key) <= 512))),
    CONSTRAINT jobs_max_attempts_check CHECK ((max_attempts >= 1))
);


CREATE FUNCTION graphile_worker.add_job(identifier text, payload json DEFAULT NULL::json, queue_name text DEFAULT NULL::text, run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, max_attempts integer DEFAULT NULL::integer, job_key text DEFAULT NULL::text, priority integer DEFAULT NULL::integer, flags text[] DEFAULT NULL::text[], job_key_mode text DEFAULT 'replace'::text) RETURNS graphile_worker._private_jobs
    LANGUAGE plpgsql
    AS $$
declare
  v_job "graphile_worker"._private_jobs;
begin
  if (job_key is null or job_key_mode is null or job_key_mode in ('replace', 'preserve_run_at')) then
    select * into v_job
    from "graphile_worker".add_jobs(
      ARRAY[(
        identifier,
        payload,
        queue_name,
        run_at,
        max_attempts::smallint,
        job_key,
        priority::smallint,
        flags
      )::"graphile_worker".job_spec],
      (job_key_mode = 'preserve_run_at')
    )
    limit 1;
    return v_job;
  elsif job_key_mode = 'unsafe_dedupe' then
    -- Ensure all the tasks exist
    insert into "graphile_worker"._private_tasks as tasks (identifier)
    values (add_job.identifier)
    on conflict do nothing;
    -- Ensure all the queues exist
    if add_job.queue_name is not null then
      insert into "graphile_worker"._private_job_queues as job_queues (queue_name)
      values (add_job.queue_name)
      on conflict do nothing;
    end if;
    -- Insert job, but if one already exists then do nothing, even if the
    -- existing job has already started (and thus represents an out-of-date
    -- world state). This is dangerous because it means that whatever state
    -- change triggered this add_job may not be acted upon (since it happened
    -- after the existing job started executing, but no further job is being
    -- scheduled), but it is useful in very rare circumstances for
    -- de-duplication. If in doubt, DO NOT USE THIS.
    insert into "graphile_worker"._private_jobs as jobs (
      job_queue_id,
      task_id,
      payload,
      run_at,
      max_attempts,
      key,
      priority,
      flags
    )
      select
        job_queues.id,
        tasks.id,
        coalesce(add_job.payload, '{}'::json),
        coalesce(add_job.run_at, now()),
        coalesce(add_job.max_attempts::smallint, 25::smallint),
        add_job.job_key,
        coalesce(add_job.priority::smallint, 0::smallint),
        (
          select jsonb_object_agg(flag, true)
          from unnest(add_job.flags) as item(flag)
        )
      from "graphile_worker"._private_tasks as tasks
      left join "graphile_worker"._private_job_queues as job_queues
      on job_queues.queue_name = add_job.queue_name
      where tasks.identifier = add_job.identifier
    on conflict (key)
      -- Bump the updated_at so that there's something to return
      do update set
        revision = jobs.revision + 1,
        updated_at = now()
      returning *
      into v_job;
    if v_job.revision = 0 then
      perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":1}');
    end if;
    return v_job;
  else
    raise exception 'Invalid job_key_mode value, expected ''replace'', ''preserve_run_at'' or ''unsafe_dedupe''.' using errcode = 'GWBKM';
  end if;
end;
$$;


CREATE FUNCTION graphile_worker.add_jobs(specs graphile_worker.job_spec[], job_key_preserve_run_at boolean DEFAULT false) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE plpgsql
    AS $$
begin
  -- Ensure all the tasks exist
  insert into "graphile_worker"._private_tasks as tasks (identifier)
  select distinct spec.identifier
  from unnest(specs) spec
  on conflict do nothing;
  -- Ensure all the queues exist
  insert into "graphile_worker"._private_job_queues as job_queues (queue_name)
  select distinct spec.queue_name
  from unnest(specs) spec
  where spec.queue_name is not null
  on conflict do nothing;
  -- Ensure any locked jobs have their key cleared - in the case of locked
  -- existing job create a new job instead as it must have already started
  -- executing (i.e. it's world state is out of date, and the fact add_job
  -- has been called again implies there's new information that needs to be
  -- acted upon).
  update "graphile_worker"._private_jobs as jobs
  set
    key = null,
    attempts = jobs.max_attempts,
    updated_at = now()
  from unnest(specs) spec
  where spec.job_key is not null
  and jobs.key = spec.job_key
  and is_available is not true;

  -- WARNING: this count is not 100% accurate; 'on conflict' clause will cause it to be an overestimate
  perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":' || array_length(specs, 1)::text || '}');

  -- TODO: is there a risk that a conflict could occur depending on the
  -- isolation level?
  return query insert into "graphile_worker"._private_jobs as jobs (
    job_queue_id,
    task_id,
    payload,
    run_at,
    max_attempts,
    key,
    priority,
    flags
  )
    select
      job_queues.id,
      tasks.id,
      coalesce(spec.payload, '{}'::json),
      coalesce(spec.run_at, now()),
      coalesce(spec.max_attempts, 25),
      spec.job_key,
      coalesce(spec.priority, 0),
      (
        select jsonb_object_agg(flag, true)
        from unnest(spec.flags) as item(flag)
      )
    from unnest(specs) spec
    inner join "graphile_worker"._private_tasks as tasks
    on tasks.identifier = spec.identifier
    left join "graphile_worker"._private_job_queues as job_queues
    on job_queues.queue_name = spec.queue_name
  on conflict (key) do update set
    job_queue_id = excluded.job_queue_id,
    task_id = excluded.task_id,
    payload =
      case
      when json_typeof(jobs.payload) = 'array' and json_typeof(excluded.payload) = 'array' then
        (jobs.payload::jsonb || excluded.payload::jsonb)::json
      else
        excluded.payload
      end,
    max_attempts = excluded.max_attempts,
    run_at = (case
      when job_key_preserve_run_at is true and jobs.attempts = 0 then jobs.run_at
      else excluded.run_at
    end),
    priority = excluded.priority,
    revision = jobs.revision + 1,
    flags = excluded.flags,
    -- always reset error/retry state
    attempts = 0,
    last_error = null,
    updated_at = now()
  where jobs.locked_at is null
  returning *;
end;
$$;


CREATE FUNCTION graphile_worker.complete_jobs(job_ids bigint[]) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE sql
    AS $$
  delete from "graphile_worker"._private_jobs as jobs
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < now() - interval '4 hours'
    )
    returning *;
$$;


CREATE FUNCTION graphile_worker.force_unlock_workers(worker_ids text[]) RETURNS void
    LANGUAGE sql
    AS $$
update "graphile_worker"._private_jobs as jobs
set locked_at = null, locked_by = null
where locked_by = any(worker_ids);
update "graphile_worker"._private_job_queues as job_queues
set locked_at = null, locked_by = null
where locked_by = any(worker_ids);
$$;


CREATE FUNCTION graphile_worker.permanently_fail_jobs(job_ids bigint[], error_message text DEFAULT NULL::text) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE sql
    AS $$
  update "graphile_worker"._private_jobs as jobs
    set
      last_error = coalesce(error_message, 'Manually marked as failed'),
      attempts = max_attempts,
      updated_at = now()
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
    returning *;
$$;


CREATE FUNCTION graphile_worker.remove_job(job_key text) RETURNS graphile_worker._private_jobs
    LANGUAGE plpgsql STRICT
    AS $$
declare
  v_job "graphile_worker"._private_jobs;
begin
  -- Delete job if not locked
  delete from "graphile_worker"._private_jobs as jobs
    where key = job_key
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
  returning * into v_job;
  if not (v_job is null) then
    perform pg_notify('jobs:insert', '{"r":' || random()::text || ',"count":-1}');
    return v_job;
  end if;
  -- Otherwise prevent job from retrying, and clear the key
  update "graphile_worker"._private_jobs as jobs
  set
    key = null,
    attempts = jobs.max_attempts,
    updated_at = now()
  where key = job_key
  returning * into v_job;
  return v_job;
end;
$$;


CREATE FUNCTION graphile_worker.reschedule_jobs(job_ids bigint[], run_at timestamp with time zone DEFAULT NULL::timestamp with time zone, priority integer DEFAULT NULL::integer, attempts integer DEFAULT NULL::integer, max_attempts integer DEFAULT NULL::integer) RETURNS SETOF graphile_worker._private_jobs
    LANGUAGE sql
    AS $$
  update "graphile_worker"._private_jobs as jobs
    set
      run_at = coalesce(reschedule_jobs.run_at, jobs.run_at),
      priority = coalesce(reschedule_jobs.priority::smallint, jobs.priority),
      attempts = coalesce(reschedule_jobs.attempts::smallint, jobs.attempts),
      max_attempts = coalesce(reschedule_jobs.max_attempts::smallint, jobs.max_attempts),
      updated_at = now()
    where id = any(job_ids)
    and (
      locked_at is null
    or
      locked_at < NOW() - interval '4 hours'
    )
    returning *;
$$;


CREATE TABLE graphile_worker._private_job_queues (
    id integer NOT NULL,
    queue_name text NOT NULL,
    locked_at timestamp with time zone,
    locked_by text,
    is_available boolean GENERATED ALWAYS AS ((locked_at IS NULL)) STORED NOT NULL,
    CONSTRAINT job_queues_queue_name_check CHECK ((length(queue_name) <= 128))
);


CREATE TABLE graphile_worker._private_known_crontabs (
    identifier text NOT NULL,
    known_since timestamp with time zone NOT NULL,
    last_execution timestamp with time zone
);


CREATE TABLE graphile_worker._private_tasks (
    id integer NOT NULL,
    identifier text NOT NULL,
    CONSTRAINT tasks_identifier_check CHECK ((length(identifier) <= 128))
);


ALTER TABLE graphile_worker._private_job_queues ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME graphile_worker.job_queues_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE VIEW graphile_worker.jobs AS
 SELECT jobs.id,
    job_queues.queue_name,
    tasks.identifier AS task_identifier,
    jobs.priority,
    jobs.run_at,
    jobs.attempts,
    jobs.max_attempts,
    jobs.last_error,
    jobs.created_at,
    jobs.updated_at,
    jobs.key,
    jobs.locked_at,
    jobs.locked_by,
    jobs.revision,
    jobs.flags
   FROM ((graphile_worker._private_jobs jobs
     JOIN graphile_worker._private_tasks tasks ON ((tasks.id = jobs.task_id)))
     LEFT JOIN graphile_worker._private_job_queues job_queues ON ((job_queues.id = jobs.job_queue_id)));


ALTER TABLE graphile_worker._private_jobs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME graphile_worker.jobs_id_seq1
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


CREATE TABLE graphile_worker.migrations (
    id integer NOT NULL,
    ts timestamp with time zone DEFAULT now() NOT NULL,
    breaking boolean DEFAULT false NOT NULL
);


ALTER TABLE graphile_worker._private_tasks ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME graphile_worker.tasks_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
    CYCLE
);


CREATE TABLE public.agents (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    archived integer NOT NULL,
    profile text,
    "ownerId" text NOT NULL,
    visibility text NOT NULL
);


CREATE TABLE public.approvals (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    code text NOT NULL,
    "memberId" integer NOT NULL,
    fingerprint text NOT NULL,
    request text NOT NULL,
    status text NOT NULL,
    answer text,
    used integer NOT NULL,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.attentions (
    "workspaceId" text NOT NULL,
    "issueId" text NOT NULL,
    "userId" text NOT NULL,
    why text NOT NULL,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.autopilots (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    name text NOT NULL,
    "projectId" text NOT NULL,
    "ownerId" text NOT NULL,
    "assigneeType" text NOT NULL,
    "assigneeId" text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    cron text,
    "timeZone" text NOT NULL,
    "dueAt" bigint,
    secret text,
    enabled integer NOT NULL,
    "lastIssueId" text,
    seq integer NOT NULL
);


CREATE TABLE public.commit_receipts (
    id uuid NOT NULL,
    turn bigint NOT NULL,
    at timestamp with time zone NOT NULL
);


CREATE TABLE public.deliveries (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    "taskId" integer NOT NULL,
    delivery text NOT NULL
);


CREATE TABLE public.dependencies (
    "jobId" text NOT NULL,
    "taskId" integer NOT NULL,
    "onId" integer NOT NULL
);


CREATE TABLE public.events (
    "jobId" text NOT NULL,
    seq integer NOT NULL,
    "memberId" integer,
    body text NOT NULL,
    at bigint NOT NULL
);


CREATE TABLE public.firings (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    "autopilotId" text NOT NULL,
    seq integer NOT NULL,
    source text NOT NULL,
    key text NOT NULL,
    "clickedBy" text,
    "squadId" text,
    outcome text NOT NULL,
    explanation text,
    "issueId" text
);


CREATE TABLE public."githubHooks" (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    secret text
);


CREATE TABLE public."issueDependencies" (
    "workspaceId" text NOT NULL,
    "issueId" text NOT NULL,
    "onId" text NOT NULL
);


CREATE TABLE public."issueJobs" (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    "issueId" text,
    "rootId" text,
    seq integer NOT NULL,
    "agentId" text NOT NULL,
    "squadId" text,
    "isLeader" integer NOT NULL,
    "originatorId" text NOT NULL,
    "autopilotId" text,
    status text NOT NULL,
    causes text NOT NULL,
    handed text NOT NULL,
    decision text,
    usage text,
    "endedAt" bigint
);


CREATE TABLE public.issues (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    number integer NOT NULL,
    "projectId" text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    status text NOT NULL,
    "assigneeType" text,
    "assigneeId" text,
    "parentId" text,
    "rootId" text NOT NULL,
    author text NOT NULL,
    "originatorId" text NOT NULL,
    budget text NOT NULL,
    branch text,
    hops integer NOT NULL,
    "hopsTold" integer NOT NULL,
    held text,
    delegator text,
    reported text,
    seq integer NOT NULL,
    "updatedAt" bigint NOT NULL
);


CREATE TABLE public.jobs (
    id text NOT NULL,
    key text,
    dir text NOT NULL,
    setup text NOT NULL,
    budget text NOT NULL,
    concurrency bigint NOT NULL,
    usage text NOT NULL,
    counts text NOT NULL,
    seq integer NOT NULL,
    stamp text,
    locks text NOT NULL,
    holder text,
    "heldUpBy" text,
    halt text,
    backoffs text NOT NULL,
    granted text NOT NULL,
    paused text,
    "dueAt" bigint,
    "createdAt" bigint NOT NULL,
    "endedAt" bigint,
    place text
);


CREATE TABLE public.members (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    name text NOT NULL,
    key text NOT NULL,
    role text NOT NULL,
    profile text NOT NULL,
    policy text NOT NULL,
    "taskId" integer,
    owned integer NOT NULL,
    "runId" integer,
    wake text,
    "wakeAt" bigint,
    wait text,
    turn text NOT NULL,
    dismissed integer NOT NULL,
    session text
);


CREATE TABLE public.messages (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    "toId" integer NOT NULL,
    "fromId" integer,
    sender text NOT NULL,
    text text NOT NULL,
    quiet integer NOT NULL,
    "consumedBy" integer,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.migrations (
    version integer NOT NULL
);


CREATE TABLE public.nodes (
    id text NOT NULL,
    node text NOT NULL,
    advert text NOT NULL,
    "aliveUntil" bigint NOT NULL
);


CREATE TABLE public.origins (
    "workspaceId" text NOT NULL,
    "jobId" text NOT NULL,
    "projectId" text NOT NULL,
    "originatorId" text NOT NULL
);


CREATE TABLE public.outbox (
    "jobId" text NOT NULL,
    seq integer NOT NULL,
    "fromId" integer,
    sender text NOT NULL,
    peer text NOT NULL,
    "toMember" text NOT NULL,
    "toJob" text NOT NULL,
    text text NOT NULL,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.peers (
    home text NOT NULL,
    name text NOT NULL
);


CREATE TABLE public.projects (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    dir text NOT NULL,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.receipts (
    id text NOT NULL,
    fingerprint text NOT NULL,
    body text NOT NULL,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.runs (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    "memberId" integer NOT NULL,
    "taskId" integer,
    trigger text NOT NULL,
    node text NOT NULL,
    "leaseUntil" bigint,
    stop text,
    "finishReason" text,
    processes text NOT NULL,
    steps integer NOT NULL,
    usage text NOT NULL,
    "startedAt" bigint NOT NULL,
    "endedAt" bigint
);


CREATE TABLE public.segments (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    "taskId" integer NOT NULL,
    roots text NOT NULL,
    base text NOT NULL,
    changes text,
    "deliveryId" integer
);


CREATE TABLE public.squads (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    name text NOT NULL,
    description text NOT NULL,
    archived integer NOT NULL,
    instructions text NOT NULL,
    avatar text,
    "creatorId" text NOT NULL,
    "leaderId" text NOT NULL,
    roster text NOT NULL
);


CREATE TABLE public.tasks (
    "jobId" text NOT NULL,
    id integer NOT NULL,
    name text NOT NULL,
    key text NOT NULL,
    kind text NOT NULL,
    "parentId" integer,
    "ownerId" integer,
    assignment text NOT NULL,
    writes integer NOT NULL,
    "profileKey" text NOT NULL,
    status text NOT NULL,
    version integer NOT NULL,
    unmet integer NOT NULL,
    priority integer NOT NULL,
    inputs text NOT NULL,
    instructions text,
    "callKey" text,
    site integer,
    landing text,
    "acceptedId" integer,
    failure text,
    "cancelReason" text,
    "dealtWith" integer NOT NULL,
    round text NOT NULL,
    totals text NOT NULL,
    "createdAt" bigint NOT NULL,
    "startedAt" bigint,
    "endedAt" bigint
);


CREATE TABLE public.timeline (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    "createdAt" bigint NOT NULL,
    "issueId" text NOT NULL,
    seq integer NOT NULL,
    author text NOT NULL,
    "jobId" text,
    "originatorId" text,
    entry text NOT NULL
);


CREATE TABLE public.tokens (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    hash text NOT NULL,
    "userId" text NOT NULL,
    kind text NOT NULL,
    name text NOT NULL,
    "jobId" text,
    "runId" integer,
    "createdAt" bigint NOT NULL,
    "expiresAt" bigint
);


CREATE TABLE public.users (
    "workspaceId" text NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    "createdAt" bigint NOT NULL
);


CREATE TABLE public.workspaces (
    id text NOT NULL,
    name text NOT NULL,
    "createdAt" bigint NOT NULL
);


INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (9, NULL, 1, '{"jobId" : "tndc1f350dzf"}', 0, '2027-01-01 09:53:17.335+00', 0, 1, NULL, '2027-01-01 09:53:15.995361+00', '2027-01-01 09:53:17.328353+00', 'tndc1f350dzf', NULL, NULL, 1, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (11, NULL, 1, '{"jobId" : "pxv00p156r4n"}', 0, '2027-01-01 09:53:22.387+00', 0, 1, NULL, '2027-01-01 09:53:21.184471+00', '2027-01-01 09:53:22.386616+00', 'pxv00p156r4n', NULL, NULL, 1, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (13, NULL, 1, '{"jobId" : "7sehaqr0e0wb"}', 0, '2027-01-01 09:53:28.787+00', 0, 1, NULL, '2027-01-01 09:53:27.721635+00', '2027-01-01 09:53:28.786741+00', '7sehaqr0e0wb', NULL, NULL, 1, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (15, NULL, 1, '{"jobId" : "md4be2gj2bwb"}', 0, '2027-01-01 09:53:35.743+00', 0, 1, NULL, '2027-01-01 09:53:33.461588+00', '2027-01-01 09:53:35.742659+00', 'md4be2gj2bwb', NULL, NULL, 1, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (17, NULL, 1, '{"jobId" : "y6wtpnw9j0c4"}', 0, '2027-01-01 09:53:41.511+00', 0, 1, NULL, '2027-01-01 09:53:41.511287+00', '2027-01-01 09:53:41.511287+00', 'y6wtpnw9j0c4', NULL, NULL, 0, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (18, NULL, 1, '{"jobId" : "107z622d5d06"}', 0, '2027-01-01 09:53:52.423+00', 0, 1, NULL, '2027-01-01 09:53:52.422787+00', '2027-01-01 09:53:52.422787+00', '107z622d5d06', NULL, NULL, 0, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (19, NULL, 1, '{"jobId" : "yfbt0nj0g95h"}', 0, '2027-01-01 09:54:12.792+00', 0, 1, NULL, '2027-01-01 09:54:03.319956+00', '2027-01-01 09:54:12.791358+00', 'yfbt0nj0g95h', NULL, NULL, 1, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (21, NULL, 1, '{"jobId" : "bny28rf1nqh1"}', 0, '2027-01-01 09:54:23.608+00', 0, 1, NULL, '2027-01-01 09:54:23.607604+00', '2027-01-01 09:54:23.607604+00', 'bny28rf1nqh1', NULL, NULL, 0, NULL, DEFAULT);
INSERT INTO graphile_worker._private_jobs OVERRIDING SYSTEM VALUE VALUES (22, NULL, 1, '{"jobId" : "fdqz5whf7zxx"}', 0, '2027-01-01 09:54:33.862+00', 0, 1, NULL, '2027-01-01 09:54:33.861472+00', '2027-01-01 09:54:33.861472+00', 'fdqz5whf7zxx', NULL, NULL, 0, NULL, DEFAULT);


INSERT INTO graphile_worker._private_tasks OVERRIDING SYSTEM VALUE VALUES (1, 'muster_due');


INSERT INTO graphile_worker.migrations VALUES (1, '2027-01-01 09:52:53.823954+00', true);
INSERT INTO graphile_worker.migrations VALUES (2, '2027-01-01 09:52:53.853007+00', false);
INSERT INTO graphile_worker.migrations VALUES (3, '2027-01-01 09:52:53.866788+00', true);
INSERT INTO graphile_worker.migrations VALUES (4, '2027-01-01 09:52:53.880118+00', false);
INSERT INTO graphile_worker.migrations VALUES (5, '2027-01-01 09:52:53.923942+00', false);
INSERT INTO graphile_worker.migrations VALUES (6, '2027-01-01 09:52:53.953441+00', false);
INSERT INTO graphile_worker.migrations VALUES (7, '2027-01-01 09:52:53.978312+00', false);
INSERT INTO graphile_worker.migrations VALUES (8, '2027-01-01 09:52:53.984306+00', false);
INSERT INTO graphile_worker.migrations VALUES (9, '2027-01-01 09:52:53.999457+00', false);
INSERT INTO graphile_worker.migrations VALUES (10, '2027-01-01 09:52:54.003209+00', false);
INSERT INTO graphile_worker.migrations VALUES (11, '2027-01-01 09:52:54.014278+00', true);
INSERT INTO graphile_worker.migrations VALUES (12, '2027-01-01 09:52:54.094605+00', false);
INSERT INTO graphile_worker.migrations VALUES (13, '2027-01-01 09:52:54.125964+00', true);
INSERT INTO graphile_worker.migrations VALUES (14, '2027-01-01 09:52:54.14404+00', true);
INSERT INTO graphile_worker.migrations VALUES (15, '2027-01-01 09:52:54.158436+00', false);
INSERT INTO graphile_worker.migrations VALUES (16, '2027-01-01 09:52:54.168955+00', true);
INSERT INTO graphile_worker.migrations VALUES (17, '2027-01-01 09:52:54.18731+00', false);
INSERT INTO graphile_worker.migrations VALUES (18, '2027-01-01 09:52:54.194839+00', false);
INSERT INTO graphile_worker.migrations VALUES (19, '2027-01-01 09:52:54.204064+00', true);


INSERT INTO public.agents VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'b9f559e2-0247-4667-8af5-ef2a0636ea0c', 1798797176382, 'chief', '""', 0, NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'workspace');
INSERT INTO public.agents VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '1d0ee20d-f9b5-479f-8c73-ca94a85abba3', 1798797176518, 'coder', '""', 0, NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'workspace');
INSERT INTO public.agents VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '75c25b3a-4d69-4186-8fbb-4c2f636eba29', 1798797176603, 'watcher', '""', 0, NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'workspace');
INSERT INTO public.agents VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'efc98b4c-f4ef-4159-87ce-b360e659a1cb', 1798797176672, 'secret', '""', 0, NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'private');


INSERT INTO public.approvals VALUES ('107z622d5d06', 1, '0ckx2a', 1, 'Fvq9i_lfmjcSIEBwNtlVi7CcaxveA7WAVPislrcIOLA', '{"tool":"bash","args":{"command":"touch approved.txt"},"reason":"The rule Bash(touch *) asks before `touch approved.txt`. The command would run without a sandbox.","like":["Bash(touch approved.txt)"],"task":"root","deniedBefore":null}', 'pending', NULL, 0, 1798797234306);


INSERT INTO public.autopilots VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '726eebc5-de2d-4777-8959-198327b36737', 1798797190429, 'Watch', '40550754-02cc-42bd-b7e2-03d8ec4d1969', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'agent', '75c25b3a-4d69-4186-8fbb-4c2f636eba29', '"Watch"', '""', '0 9 1 7 *', 'Europe/Berlin', 1814425200000, 'ac71cf8903002605dc2d9061130086034ea5aff8805fe7a984764ad9d3d6ae92', 1, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 1);


INSERT INTO public.commit_receipts VALUES ('68495852-9ec6-4fd6-8940-39cb7eb96dd8', 9, '2027-01-01 09:53:17.25433+00');
INSERT INTO public.commit_receipts VALUES ('c3f45c6a-dffd-44bf-80be-f1c03982cc24', 1, '2027-01-01 09:53:17.322775+00');
INSERT INTO public.commit_receipts VALUES ('66f3123d-397f-4974-9fbd-8012414d9461', 5, '2027-01-01 09:53:17.388152+00');
INSERT INTO public.commit_receipts VALUES ('86f944b4-e05c-4399-b56f-693812f77aea', 11, '2027-01-01 09:54:12.095503+00');
INSERT INTO public.commit_receipts VALUES ('35957577-bf15-486b-9119-ca22fb86054b', 13, '2027-01-01 09:54:12.791358+00');
INSERT INTO public.commit_receipts VALUES ('d6d9421c-e319-4fd1-8736-9817722f1b08', 14, '2027-01-01 09:54:12.913705+00');
INSERT INTO public.commit_receipts VALUES ('d66337bc-c002-45a9-942d-df4aeb05c556', 2, '2027-01-01 09:53:02.521295+00');
INSERT INTO public.commit_receipts VALUES ('124c78a1-8e0c-48b2-9032-9311db8461f5', 6, '2027-01-01 09:53:22.314298+00');
INSERT INTO public.commit_receipts VALUES ('50dbb7a1-e612-4b59-b25d-78d3e5d7d91d', 3, '2027-01-01 09:53:22.386616+00');
INSERT INTO public.commit_receipts VALUES ('9f4f19e5-da8a-4f7c-bb9f-f0dc689e58ec', 6, '2027-01-01 09:53:22.457682+00');
INSERT INTO public.commit_receipts VALUES ('841b51b7-8f29-4b9b-940f-4f5e09ce7a72', 5, '2027-01-01 09:53:28.003593+00');
INSERT INTO public.commit_receipts VALUES ('fe5bd53d-cf6c-49a0-93c6-f76217a421a8', 1, '2027-01-01 09:53:28.745234+00');
INSERT INTO public.commit_receipts VALUES ('b0bf22a4-0ba1-4692-a34b-580618b4853b', 4, '2027-01-01 09:54:27.05256+00');
INSERT INTO public.commit_receipts VALUES ('b93f8655-8d91-4699-8de1-550e7d4e5d39', 9, '2027-01-01 09:54:27.707219+00');
INSERT INTO public.commit_receipts VALUES ('3635b6f6-97e0-48af-89fb-37ab7a36bea0', 6, '2027-01-01 09:53:29.119619+00');
INSERT INTO public.commit_receipts VALUES ('a051782c-90d3-4344-a6ad-fcccabc4ed91', 3, '2027-01-01 09:54:35.805834+00');
INSERT INTO public.commit_receipts VALUES ('e9e718b4-529c-4820-bc06-2e4fb77b1121', 9, '2027-01-01 09:53:35.667817+00');
INSERT INTO public.commit_receipts VALUES ('57895142-7623-45e5-b5f0-28c86da283c5', 21, '2027-01-01 09:53:12.543552+00');
INSERT INTO public.commit_receipts VALUES ('0a13ee98-8431-43f1-bd4c-cb6121f2fb28', 7, '2027-01-01 09:53:35.716002+00');
INSERT INTO public.commit_receipts VALUES ('a3c93b41-0e0b-497e-8331-d091dbd9a651', 11, '2027-01-01 09:53:13.080389+00');
INSERT INTO public.commit_receipts VALUES ('7e1072f7-ff3d-4633-80f4-2d83b0d4f60f', 39, '2027-01-01 09:53:13.67426+00');
INSERT INTO public.commit_receipts VALUES ('805f68f2-fd5b-420e-b368-5016df36f83a', 9, '2027-01-01 09:53:35.838931+00');
INSERT INTO public.commit_receipts VALUES ('a2cb3721-7e31-4381-b6f2-dd1cd4d6fe30', 5, '2027-01-01 09:53:44.025527+00');
INSERT INTO public.commit_receipts VALUES ('09d18d7c-4d65-46fc-9b04-981d734f0496', 8, '2027-01-01 09:54:38.140941+00');
INSERT INTO public.commit_receipts VALUES ('a59b921d-d73c-4378-97db-dc0c63f1a5ef', 3, '2027-01-01 09:53:44.35923+00');
INSERT INTO public.commit_receipts VALUES ('98fcc2b5-5cee-4ce6-9be3-d8b2026ef1cd', 8, '2027-01-01 09:53:45.351734+00');
INSERT INTO public.commit_receipts VALUES ('fd33cfa3-ccf8-4d51-ae2e-4d11bbda38fe', 8, '2027-01-01 09:54:38.924059+00');
INSERT INTO public.commit_receipts VALUES ('1dcd8805-407f-4926-9fad-418177369b9b', 13, '2027-01-01 09:54:38.933246+00');
INSERT INTO public.commit_receipts VALUES ('c4907ab1-b5da-44a3-9683-8525ffb39e3a', 7, '2027-01-01 09:53:54.145156+00');
INSERT INTO public.commit_receipts VALUES ('ee686924-5e81-4147-8745-72e020877e90', 4, '2027-01-01 09:53:55.420389+00');


INSERT INTO public.deliveries VALUES ('3cj9y9s0q797', 1, 1, '{"version":1,"summary":"Assessed.","output":{"outcome":"action"},"paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D1","riskReasons":[],"checked":false,"checks":[],"review":null,"changedPaths":[],"at":1798797182307}');
INSERT INTO public.deliveries VALUES ('zd40brcxk6s0', 1, 1, '{"version":1,"summary":"FIXED it.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D2","riskReasons":[],"checked":true,"checks":[{"command":"test -f README.md","setBy":"person","passed":true,"exitCode":0,"output":"","durationMs":143}],"review":null,"changedPaths":["fix.txt"],"at":1798797186960}');
INSERT INTO public.deliveries VALUES ('j2959nnb3spc', 1, 1, '{"version":1,"summary":"Assessed.","output":{"outcome":"action"},"paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D1","riskReasons":[],"checked":false,"checks":[],"review":null,"changedPaths":[],"at":1798797189386}');
INSERT INTO public.deliveries VALUES ('kzvkacht3kbm', 1, 1, '{"version":1,"summary":"All is quiet.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D1","riskReasons":[],"checked":false,"checks":[],"review":null,"changedPaths":[],"at":1798797192506}');
INSERT INTO public.deliveries VALUES ('tndc1f350dzf', 1, 1, '{"version":1,"summary":"Noted.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D1","riskReasons":[],"checked":false,"checks":[],"review":null,"changedPaths":[],"at":1798797197254}');
INSERT INTO public.deliveries VALUES ('pxv00p156r4n', 1, 1, '{"version":1,"summary":"Noted.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D1","riskReasons":[],"checked":false,"checks":[],"review":null,"changedPaths":[],"at":1798797202314}');
INSERT INTO public.deliveries VALUES ('md4be2gj2bwb', 1, 1, '{"version":1,"summary":"Changed.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D2","riskReasons":[],"checked":true,"checks":[{"command":"test -f new.txt","setBy":"person","passed":true,"exitCode":0,"output":"","durationMs":110}],"review":null,"changedPaths":["README.md","new.txt","old.txt"],"at":1798797215668}');
INSERT INTO public.deliveries VALUES ('yfbt0nj0g95h', 1, 2, '{"version":1,"summary":"LAST-PART","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D2","riskReasons":[],"checked":true,"checks":[{"command":"test -f merged/x","setBy":"delegator","passed":true,"exitCode":0,"output":"","durationMs":123}],"review":null,"changedPaths":["merged/x"],"at":1798797248842}');
INSERT INTO public.deliveries VALUES ('yfbt0nj0g95h', 2, 1, '{"version":1,"summary":"All is done.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D1","riskReasons":[],"checked":true,"checks":[{"command":"test -f README.md","setBy":"person","passed":true,"exitCode":0,"output":"","durationMs":58}],"review":null,"changedPaths":[],"at":1798797252057}');
INSERT INTO public.deliveries VALUES ('fdqz5whf7zxx', 1, 2, '{"version":1,"summary":"Wrote it.","paths":[],"skipped":[],"inputs":{},"verdict":"accepted","findings":[],"risk":"D2","riskReasons":[],"checked":true,"checks":[{"command":"test -f early/x","setBy":"delegator","passed":true,"exitCode":0,"output":"","durationMs":105}],"review":null,"changedPaths":["early/x"],"at":1798797278023}');


INSERT INTO public.dependencies VALUES ('fdqz5whf7zxx', 3, 2);


INSERT INTO public.events VALUES ('3cj9y9s0q797', 1, NULL, '{"type":"job.created","goal":"#1 Fix login","dir":"/stored/project","model":"local/scripted"}', 1798797176979);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 2, NULL, '{"type":"member.joined","member":"chief","profile":"default"}', 1798797176979);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797176979);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797177805);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 5, NULL, '{"type":"run.started","member":"chief","run":"3cj9y9s0q797-1","trigger":"task"}', 1798797177805);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 6, 1, '{"member":"chief","type":"step.input","text":"The job:\n#1 Fix login\n\nIt hangs.\n\n## Why you were woken\n\nThe issue was assigned to you.\n\nIt is read-only."}', 1798797180257);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 7, 1, '{"member":"chief","type":"step.reply","parts":[{"type":"call","id":"c1-0","name":"issue_comment","args":{"body":"[@coder](mention://agent/1d0ee20d-f9b5-479f-8c73-ca94a85abba3) Over to you."}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797181219);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 8, 1, '{"member":"chief","type":"step.result","reply":7,"index":0,"tool":"issue_comment","text":"Posted.\nagent 1d0ee20d-f9b5-479f-8c73-ca94a85abba3: queued","isError":false}', 1798797181283);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 1, NULL, '{"type":"job.created","goal":"#1 Fix login","dir":"/stored/project","model":"local/scripted"}', 1798797181283);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 2, NULL, '{"type":"member.joined","member":"coder","profile":"default"}', 1798797181283);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797181283);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 9, 1, '{"member":"chief","type":"step.reply","parts":[{"type":"call","id":"c2-0","name":"squad_record","args":{"outcome":"action","reason":"Assessed."}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797182173);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 10, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D1","checked":false,"summary":"Assessed.","findings":[]}', 1798797182307);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 11, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797182307);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 12, 1, '{"member":"chief","type":"step.result","reply":9,"index":0,"tool":"squad_record","text":"Recorded. Your turn is over.","isError":false}', 1798797182307);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 13, NULL, '{"type":"run.ended","member":"chief","run":"3cj9y9s0q797-1","finishReason":"completed"}', 1798797182432);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797182522);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 5, NULL, '{"type":"run.started","member":"coder","run":"zd40brcxk6s0-1","trigger":"task"}', 1798797182522);
INSERT INTO public.events VALUES ('3cj9y9s0q797', 14, NULL, '{"type":"job.finished","status":"completed","summary":"Assessed."}', 1798797184147);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 6, 1, '{"member":"coder","type":"step.input","text":"The job:\n#1 Fix login\n\nIt hangs.\n\n## Why you were woken\n\nchief (agent) commented:\n> [@coder](mention://agent/1d0ee20d-f9b5-479f-8c73-ca94a85abba3) Over to you.\n\nRoots, where you may write: the whole workspace"}', 1798797184940);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 7, 1, '{"member":"coder","type":"step.reply","parts":[{"type":"call","id":"c3-0","name":"write","args":{"path":"fix.txt","content":"FIRST-FIX\n"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797185019);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 8, 1, '{"member":"coder","type":"step.result","reply":7,"index":0,"tool":"write","text":"Created fix.txt (10 bytes).","isError":false}', 1798797185150);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 9, 1, '{"member":"coder","type":"step.reply","parts":[{"type":"call","id":"c4-0","name":"complete","args":{"summary":"FIXED it.","paths":[]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797185176);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 10, NULL, '{"type":"check.started","task":"root","command":"test -f README.md"}', 1798797186501);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 11, NULL, '{"type":"check.finished","task":"root","command":"test -f README.md","passed":true}', 1798797186644);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 12, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D2","checked":true,"summary":"FIXED it.","findings":[]}', 1798797186960);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 13, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797186960);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 14, 1, '{"member":"coder","type":"step.result","reply":9,"index":0,"tool":"complete","text":"Accepted at risk D2.","isError":false}', 1798797186960);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 15, NULL, '{"type":"run.ended","member":"coder","run":"zd40brcxk6s0-1","finishReason":"completed"}', 1798797187667);
INSERT INTO public.events VALUES ('zd40brcxk6s0', 16, NULL, '{"type":"job.finished","status":"completed","summary":"FIXED it."}', 1798797187766);
INSERT INTO public.events VALUES ('j2959nnb3spc', 1, NULL, '{"type":"job.created","goal":"#1 Fix login","dir":"/stored/project","model":"local/scripted"}', 1798797187778);
INSERT INTO public.events VALUES ('j2959nnb3spc', 2, NULL, '{"type":"member.joined","member":"chief","profile":"default"}', 1798797187778);
INSERT INTO public.events VALUES ('j2959nnb3spc', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797187778);
INSERT INTO public.events VALUES ('j2959nnb3spc', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797188132);
INSERT INTO public.events VALUES ('j2959nnb3spc', 5, NULL, '{"type":"run.started","member":"chief","run":"j2959nnb3spc-1","trigger":"task"}', 1798797188132);
INSERT INTO public.events VALUES ('j2959nnb3spc', 6, 1, '{"member":"chief","type":"step.input","text":"The job:\n#1 Fix login\n\nIt hangs.\n\n## Why you were woken\n\ncoder finished:\n> FIXED it.\n\nIt is read-only."}', 1798797189185);
INSERT INTO public.events VALUES ('j2959nnb3spc', 7, 1, '{"member":"chief","type":"step.reply","parts":[{"type":"call","id":"c5-0","name":"issue_status","args":{"status":"in_review"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797189247);
INSERT INTO public.events VALUES ('j2959nnb3spc', 8, 1, '{"member":"chief","type":"step.result","reply":7,"index":0,"tool":"issue_status","text":"The issue is in_review.","isError":false}', 1798797189288);
INSERT INTO public.events VALUES ('j2959nnb3spc', 9, 1, '{"member":"chief","type":"step.reply","parts":[{"type":"call","id":"c6-0","name":"squad_record","args":{"outcome":"action","reason":"Assessed."}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797189348);
INSERT INTO public.events VALUES ('j2959nnb3spc', 10, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D1","checked":false,"summary":"Assessed.","findings":[]}', 1798797189386);
INSERT INTO public.events VALUES ('j2959nnb3spc', 11, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797189386);
INSERT INTO public.events VALUES ('j2959nnb3spc', 12, 1, '{"member":"chief","type":"step.result","reply":9,"index":0,"tool":"squad_record","text":"Recorded. Your turn is over.","isError":false}', 1798797189386);
INSERT INTO public.events VALUES ('j2959nnb3spc', 13, NULL, '{"type":"run.ended","member":"chief","run":"j2959nnb3spc-1","finishReason":"completed"}', 1798797189399);
INSERT INTO public.events VALUES ('j2959nnb3spc', 14, NULL, '{"type":"job.finished","status":"completed","summary":"Assessed."}', 1798797190223);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 1, NULL, '{"type":"job.created","goal":"#3 Watch","dir":"/stored/project","model":"local/scripted"}', 1798797190592);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 2, NULL, '{"type":"member.joined","member":"watcher","profile":"default"}', 1798797190592);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797190592);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 8, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D1","checked":false,"summary":"All is quiet.","findings":[]}', 1798797192506);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 9, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797192506);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 10, 1, '{"member":"watcher","type":"step.result","reply":7,"index":0,"tool":"complete","text":"Accepted at risk D1.","isError":false}', 1798797192506);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797190971);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 5, NULL, '{"type":"run.started","member":"watcher","run":"kzvkacht3kbm-1","trigger":"task"}', 1798797190971);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 6, 1, '{"member":"watcher","type":"step.input","text":"The job:\n#3 Watch\n\n## Why you were woken\n\nThe issue was assigned to you.\n\nRoots, where you may write: the whole workspace"}', 1798797191817);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 7, 1, '{"member":"watcher","type":"step.reply","parts":[{"type":"call","id":"c7-0","name":"complete","args":{"summary":"All is quiet.","paths":[],"no_changes":true}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797191855);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 11, NULL, '{"type":"run.ended","member":"watcher","run":"kzvkacht3kbm-1","finishReason":"completed"}', 1798797193009);
INSERT INTO public.events VALUES ('kzvkacht3kbm', 12, NULL, '{"type":"job.finished","status":"completed","summary":"All is quiet."}', 1798797193082);
INSERT INTO public.events VALUES ('tndc1f350dzf', 1, NULL, '{"type":"job.created","goal":"GOAL-remember","dir":"/stored/plain","model":"local/scripted"}', 1798797195995);
INSERT INTO public.events VALUES ('tndc1f350dzf', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797195995);
INSERT INTO public.events VALUES ('tndc1f350dzf', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797195995);
INSERT INTO public.events VALUES ('tndc1f350dzf', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797196107);
INSERT INTO public.events VALUES ('tndc1f350dzf', 5, NULL, '{"type":"run.started","member":"lead","run":"tndc1f350dzf-1","trigger":"task"}', 1798797196107);
INSERT INTO public.events VALUES ('tndc1f350dzf', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-remember\n\nRoots, where you may write: the whole workspace"}', 1798797196384);
INSERT INTO public.events VALUES ('tndc1f350dzf', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c8-0","name":"memory_write","args":{"key":"build","scope":"team","content":"NOTE-build"}},{"type":"call","id":"c8-1","name":"memory_write","args":{"key":"habit","scope":"own","content":"NOTE-habit"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797196789);
INSERT INTO public.events VALUES ('tndc1f350dzf', 8, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"memory_write","text":"Saved build.md in team memory.","isError":false}', 1798797196887);
INSERT INTO public.events VALUES ('tndc1f350dzf', 9, 1, '{"member":"lead","type":"step.result","reply":7,"index":1,"tool":"memory_write","text":"Saved habit.md in own memory.","isError":false}', 1798797196961);
INSERT INTO public.events VALUES ('tndc1f350dzf', 10, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c9-0","name":"complete","args":{"summary":"Noted.","paths":[],"no_changes":true}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797197025);
INSERT INTO public.events VALUES ('tndc1f350dzf', 11, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D1","checked":false,"summary":"Noted.","findings":[]}', 1798797197254);
INSERT INTO public.events VALUES ('tndc1f350dzf', 12, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797197254);
INSERT INTO public.events VALUES ('tndc1f350dzf', 13, 1, '{"member":"lead","type":"step.result","reply":10,"index":0,"tool":"complete","text":"Accepted at risk D1.","isError":false}', 1798797197254);
INSERT INTO public.events VALUES ('tndc1f350dzf', 14, NULL, '{"type":"run.ended","member":"lead","run":"tndc1f350dzf-1","finishReason":"completed"}', 1798797197335);
INSERT INTO public.events VALUES ('tndc1f350dzf', 15, NULL, '{"type":"job.finished","status":"completed","summary":"Noted."}', 1798797197388);
INSERT INTO public.events VALUES ('pxv00p156r4n', 1, NULL, '{"type":"job.created","goal":"GOAL-remember","dir":"/stored/project/docs","model":"local/scripted"}', 1798797201185);
INSERT INTO public.events VALUES ('pxv00p156r4n', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797201185);
INSERT INTO public.events VALUES ('pxv00p156r4n', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797201185);
INSERT INTO public.events VALUES ('pxv00p156r4n', 4, NULL, '{"type":"job.notice","text":"/stored/project/muster.yaml does not apply in a folder below it. Run from its folder."}', 1798797201185);
INSERT INTO public.events VALUES ('pxv00p156r4n', 5, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797201241);
INSERT INTO public.events VALUES ('pxv00p156r4n', 6, NULL, '{"type":"run.started","member":"lead","run":"pxv00p156r4n-1","trigger":"task"}', 1798797201241);
INSERT INTO public.events VALUES ('pxv00p156r4n', 7, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-remember\n\nRoots, where you may write: the whole workspace"}', 1798797201447);
INSERT INTO public.events VALUES ('pxv00p156r4n', 8, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c10-0","name":"memory_write","args":{"key":"build","scope":"team","content":"NOTE-build"}},{"type":"call","id":"c10-1","name":"memory_write","args":{"key":"habit","scope":"own","content":"NOTE-habit"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797201913);
INSERT INTO public.events VALUES ('pxv00p156r4n', 9, 1, '{"member":"lead","type":"step.result","reply":8,"index":0,"tool":"memory_write","text":"Saved build.md in team memory.","isError":false}', 1798797201987);
INSERT INTO public.events VALUES ('pxv00p156r4n', 10, 1, '{"member":"lead","type":"step.result","reply":8,"index":1,"tool":"memory_write","text":"Saved habit.md in own memory.","isError":false}', 1798797202015);
INSERT INTO public.events VALUES ('pxv00p156r4n', 11, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c11-0","name":"complete","args":{"summary":"Noted.","paths":[],"no_changes":true}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797202056);
INSERT INTO public.events VALUES ('pxv00p156r4n', 12, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D1","checked":false,"summary":"Noted.","findings":[]}', 1798797202314);
INSERT INTO public.events VALUES ('pxv00p156r4n', 13, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797202314);
INSERT INTO public.events VALUES ('pxv00p156r4n', 14, 1, '{"member":"lead","type":"step.result","reply":11,"index":0,"tool":"complete","text":"Accepted at risk D1.","isError":false}', 1798797202314);
INSERT INTO public.events VALUES ('pxv00p156r4n', 15, NULL, '{"type":"run.ended","member":"lead","run":"pxv00p156r4n-1","finishReason":"completed"}', 1798797202387);
INSERT INTO public.events VALUES ('pxv00p156r4n', 16, NULL, '{"type":"job.finished","status":"completed","summary":"Noted."}', 1798797202468);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 1, NULL, '{"type":"job.created","goal":"GOAL-fail","dir":"/stored/plain","model":"local/scripted"}', 1798797207722);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797207722);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797207722);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797207801);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 5, NULL, '{"type":"run.started","member":"lead","run":"7sehaqr0e0wb-1","trigger":"task"}', 1798797207801);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-fail\n\nRoots, where you may write: the whole workspace\n\nNotes kept from earlier jobs, which memory_read opens:\n- build.md (team, by lead): NOTE-build\n- habit.md (own, by lead): NOTE-habit"}', 1798797208113);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c12-0","name":"fail","args":{"reason":"It cannot be done."}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797208681);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 8, NULL, '{"type":"task.moved","task":"root","status":"failed","version":1,"failure":{"code":"gave_up","message":"It cannot be done."}}', 1798797208731);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 9, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"fail","text":"The task has failed.","isError":false}', 1798797208731);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 10, NULL, '{"type":"run.ended","member":"lead","run":"7sehaqr0e0wb-1","finishReason":"failed"}', 1798797208787);
INSERT INTO public.events VALUES ('7sehaqr0e0wb', 11, NULL, '{"type":"job.finished","status":"failed","summary":null}', 1798797209122);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 1, NULL, '{"type":"job.created","goal":"GOAL-change","dir":"/stored/plain","model":"local/scripted"}', 1798797213462);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797213462);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797213462);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797213543);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 5, NULL, '{"type":"run.started","member":"lead","run":"md4be2gj2bwb-1","trigger":"task"}', 1798797213543);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-change\n\nRoots, where you may write: the whole workspace\nCheck, which the host runs when you deliver: test -f new.txt\n\nNotes kept from earlier jobs, which memory_read opens:\n- build.md (team, by lead): NOTE-build\n- habit.md (own, by lead): NOTE-habit"}', 1798797213828);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c13-0","name":"write","args":{"path":"README.md","content":"# Changed\n"}},{"type":"call","id":"c13-1","name":"write","args":{"path":"new.txt","content":"x\n"}},{"type":"call","id":"c13-2","name":"bash","args":{"command":"rm old.txt"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797214360);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 8, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"write","text":"Replaced README.md (10 bytes).","isError":false}', 1798797214543);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 9, 1, '{"member":"lead","type":"step.result","reply":7,"index":1,"tool":"write","text":"Created new.txt (2 bytes).","isError":false}', 1798797214596);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 10, 1, '{"member":"lead","type":"step.result","reply":7,"index":2,"tool":"bash","text":"[No output.]","isError":false}', 1798797214820);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 11, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c14-0","name":"complete","args":{"summary":"Changed.","paths":[]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797214863);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 12, NULL, '{"type":"check.started","task":"root","command":"test -f new.txt"}', 1798797215315);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 13, NULL, '{"type":"check.finished","task":"root","command":"test -f new.txt","passed":true}', 1798797215425);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 14, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D2","checked":true,"summary":"Changed.","findings":[]}', 1798797215668);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 15, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797215668);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 16, 1, '{"member":"lead","type":"step.result","reply":11,"index":0,"tool":"complete","text":"Accepted at risk D2.","isError":false}', 1798797215668);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 17, NULL, '{"type":"run.ended","member":"lead","run":"md4be2gj2bwb-1","finishReason":"completed"}', 1798797215743);
INSERT INTO public.events VALUES ('md4be2gj2bwb', 18, NULL, '{"type":"job.finished","status":"completed","summary":"Changed."}', 1798797215839);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 1, NULL, '{"type":"job.created","goal":"GOAL-budget","dir":"/stored/budget","model":"local/scripted"}', 1798797221511);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797221511);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797221511);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797221754);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 5, NULL, '{"type":"run.started","member":"lead","run":"y6wtpnw9j0c4-1","trigger":"task"}', 1798797221754);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-budget\n\nRoots, where you may write: the whole workspace"}', 1798797222622);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c15-0","name":"read","args":{"path":"README.md"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797223788);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 8, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"read","text":"# Sample\n","isError":false}', 1798797223981);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 9, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c16-0","name":"write","args":{"path":"budget-1.txt","content":"x\n"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797224089);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 10, 1, '{"member":"lead","type":"step.result","reply":9,"index":0,"tool":"write","text":"Created budget-1.txt (2 bytes).","isError":false}', 1798797224359);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 11, NULL, '{"type":"run.ended","member":"lead","run":"y6wtpnw9j0c4-1","finishReason":"waiting","waitingFor":{"kind":"budget","reason":"The budget of 1500 tokens is spent. Raise --max-tokens."}}', 1798797224437);
INSERT INTO public.events VALUES ('y6wtpnw9j0c4', 12, NULL, '{"type":"job.paused","waitingFor":{"kind":"budget","reason":"The budget of 1500 tokens is spent. Raise --max-tokens."}}', 1798797224437);
INSERT INTO public.events VALUES ('107z622d5d06', 1, NULL, '{"type":"job.created","goal":"GOAL-approval","dir":"/stored/approval","model":"local/scripted"}', 1798797232423);
INSERT INTO public.events VALUES ('107z622d5d06', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797232423);
INSERT INTO public.events VALUES ('107z622d5d06', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797232423);
INSERT INTO public.events VALUES ('107z622d5d06', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797232553);
INSERT INTO public.events VALUES ('107z622d5d06', 5, NULL, '{"type":"run.started","member":"lead","run":"107z622d5d06-1","trigger":"task"}', 1798797232553);
INSERT INTO public.events VALUES ('107z622d5d06', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-approval\n\nRoots, where you may write: the whole workspace"}', 1798797233198);
INSERT INTO public.events VALUES ('107z622d5d06', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c17-0","name":"bash","args":{"command":"touch approved.txt"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797234145);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-unfinished\n\nRoots, where you may write: the whole workspace"}', 1798797265438);
INSERT INTO public.events VALUES ('107z622d5d06', 8, NULL, '{"type":"approval.requested","id":"0ckx2a","member":"lead","tool":"bash","args":{"command":"touch approved.txt"},"reason":"The rule Bash(touch *) asks before `touch approved.txt`. The command would run without a sandbox."}', 1798797234306);
INSERT INTO public.events VALUES ('107z622d5d06', 9, NULL, '{"type":"run.ended","member":"lead","run":"107z622d5d06-1","finishReason":"waiting","waitingFor":{"kind":"approval","id":"0ckx2a"}}', 1798797234367);
INSERT INTO public.events VALUES ('107z622d5d06', 10, NULL, '{"type":"job.paused","waitingFor":{"kind":"approval","id":"0ckx2a"}}', 1798797234367);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 1, NULL, '{"type":"job.created","goal":"GOAL-worktree","dir":"/stored/project","model":"local/scripted"}', 1798797243320);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797243320);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797243320);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797243434);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 5, NULL, '{"type":"run.started","member":"lead","run":"yfbt0nj0g95h-1","trigger":"task"}', 1798797243434);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-worktree\n\nRoots, where you may write: the whole workspace"}', 1798797244836);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c18-0","name":"team_create","args":{"members":[{"name":"merged","goal":"Do the merged part.","roots":["merged"],"criteria":["It is done."],"checks":["test -f merged/x"]}]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797245572);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 8, NULL, '{"type":"member.joined","member":"merged","profile":"default"}', 1798797245607);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 9, NULL, '{"type":"task.created","task":"merged","kind":"team","status":"claimable","dependsOn":[]}', 1798797245607);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 10, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"team_create","text":"Members added: merged.\nTasks added: merged.\nTo wait, reply without a tool call: you will be woken.","isError":false}', 1798797245607);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 11, NULL, '{"type":"task.moved","task":"merged","status":"in_progress","version":1}', 1798797245701);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 12, NULL, '{"type":"run.started","member":"merged","run":"yfbt0nj0g95h-2","trigger":"task"}', 1798797245701);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 13, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"text","text":"I will wait."}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797245759);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 14, NULL, '{"type":"run.ended","member":"lead","run":"yfbt0nj0g95h-1","finishReason":"idle"}', 1798797245935);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 15, 2, '{"member":"merged","type":"step.input","text":"Your task, \"merged\":\nDo the merged part.\n\nRoots, where you may write: merged\nCriterion: It is done.\nCheck, which the host runs when you deliver: test -f merged/x"}', 1798797247112);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 16, 2, '{"member":"merged","type":"step.reply","parts":[{"type":"call","id":"c20-0","name":"write","args":{"path":"merged/x","content":"x\n"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797247132);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 17, 2, '{"member":"merged","type":"step.result","reply":16,"index":0,"tool":"write","text":"Created merged/x (2 bytes).","isError":false}', 1798797247339);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 18, 2, '{"member":"merged","type":"step.reply","parts":[{"type":"call","id":"c21-0","name":"complete","args":{"summary":"LAST-PART","paths":[]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797247400);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 19, NULL, '{"type":"check.started","task":"merged","command":"test -f merged/x"}', 1798797248293);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 20, NULL, '{"type":"check.finished","task":"merged","command":"test -f merged/x","passed":true}', 1798797248416);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 21, NULL, '{"type":"delivery.judged","task":"merged","version":1,"verdict":"accepted","risk":"D2","checked":true,"summary":"LAST-PART","findings":[]}', 1798797248842);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 22, NULL, '{"type":"task.moved","task":"merged","status":"completed","version":1}', 1798797248842);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 23, 2, '{"member":"merged","type":"step.result","reply":18,"index":0,"tool":"complete","text":"Accepted at risk D2.","isError":false}', 1798797248842);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 24, NULL, '{"type":"run.ended","member":"merged","run":"yfbt0nj0g95h-2","finishReason":"completed"}', 1798797249565);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 25, NULL, '{"type":"message.sent","from":"muster","to":"lead","text":"Nobody is working, and every task is delivered or dealt with. Integrate the results, then call complete."}', 1798797249565);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 26, NULL, '{"type":"run.started","member":"lead","run":"yfbt0nj0g95h-3","trigger":"message"}', 1798797249565);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 27, 1, '{"member":"lead","type":"step.input","text":"Task \"merged\" completed version 1 in 2 steps (accepted, risk D2, checked).\nSummary: LAST-PART\nChanged: merged/x\n\nNobody is working, and every task is delivered or dealt with. Integrate the results, then call complete."}', 1798797250755);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 28, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c22-0","name":"complete","args":{"summary":"All is done.","paths":[]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797250870);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 29, NULL, '{"type":"check.started","task":"root","command":"test -f README.md"}', 1798797251729);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 30, NULL, '{"type":"check.finished","task":"root","command":"test -f README.md","passed":true}', 1798797251787);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 31, NULL, '{"type":"delivery.judged","task":"root","version":1,"verdict":"accepted","risk":"D1","checked":true,"summary":"All is done.","findings":[]}', 1798797252057);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 32, NULL, '{"type":"task.moved","task":"root","status":"completed","version":1}', 1798797252057);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 33, 1, '{"member":"lead","type":"step.result","reply":28,"index":0,"tool":"complete","text":"Accepted at risk D1.","isError":false}', 1798797252057);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 34, NULL, '{"type":"run.ended","member":"lead","run":"yfbt0nj0g95h-3","finishReason":"completed"}', 1798797252792);
INSERT INTO public.events VALUES ('yfbt0nj0g95h', 35, NULL, '{"type":"job.finished","status":"completed","summary":"All is done."}', 1798797252914);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 1, NULL, '{"type":"job.created","goal":"GOAL-unfinished","dir":"/stored/project","model":"local/scripted"}', 1798797263608);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797263608);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797263608);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797263776);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 5, NULL, '{"type":"run.started","member":"lead","run":"bny28rf1nqh1-1","trigger":"task"}', 1798797263776);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c23-0","name":"read","args":{"path":"README.md"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797266397);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 8, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"read","text":"# Sample\n","isError":false}', 1798797266631);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 11, NULL, '{"type":"run.ended","member":"lead","run":"bny28rf1nqh1-1","finishReason":"waiting","waitingFor":{"kind":"budget","reason":"The budget of 1500 tokens is spent. Raise --max-tokens."}}', 1798797267053);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 12, NULL, '{"type":"job.paused","waitingFor":{"kind":"budget","reason":"The budget of 1500 tokens is spent. Raise --max-tokens."}}', 1798797267053);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 9, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c24-0","name":"write","args":{"path":"unfinished-1.txt","content":"x\n"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797266820);
INSERT INTO public.events VALUES ('bny28rf1nqh1', 10, 1, '{"member":"lead","type":"step.result","reply":9,"index":0,"tool":"write","text":"Created unfinished-1.txt (2 bytes).","isError":false}', 1798797266982);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 1, NULL, '{"type":"job.created","goal":"GOAL-crash","dir":"/stored/crash","model":"local/scripted"}', 1798797273862);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 2, NULL, '{"type":"member.joined","member":"lead","profile":"default"}', 1798797273862);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 3, NULL, '{"type":"task.created","task":"root","kind":"root","status":"claimable","dependsOn":[]}', 1798797273862);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 4, NULL, '{"type":"task.moved","task":"root","status":"in_progress","version":1}', 1798797274044);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 5, NULL, '{"type":"run.started","member":"lead","run":"fdqz5whf7zxx-1","trigger":"task"}', 1798797274044);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 6, 1, '{"member":"lead","type":"step.input","text":"The job:\nGOAL-crash\n\nRoots, where you may write: the whole workspace"}', 1798797274728);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 7, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"call","id":"c25-0","name":"team_create","args":{"members":[{"name":"early","goal":"Do the early part.","roots":["early"],"criteria":["It is done."],"checks":["test -f early/x"]},{"name":"late","goal":"Do the late part.","roots":["late"],"criteria":["It is done."],"checks":["test -f late/x"],"depends_on":["early"]}]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797275638);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 8, NULL, '{"type":"member.joined","member":"early","profile":"default"}', 1798797275740);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 9, NULL, '{"type":"member.joined","member":"late","profile":"default"}', 1798797275740);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 10, NULL, '{"type":"task.created","task":"early","kind":"team","status":"claimable","dependsOn":[]}', 1798797275740);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 11, NULL, '{"type":"task.created","task":"late","kind":"team","status":"pending","dependsOn":["early"]}', 1798797275740);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 12, 1, '{"member":"lead","type":"step.result","reply":7,"index":0,"tool":"team_create","text":"Members added: early, late.\nTasks added: early, late.\nTo wait, reply without a tool call: you will be woken.","isError":false}', 1798797275740);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 13, NULL, '{"type":"task.moved","task":"early","status":"in_progress","version":1}', 1798797275902);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 14, NULL, '{"type":"run.started","member":"early","run":"fdqz5whf7zxx-2","trigger":"task"}', 1798797275902);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 15, 1, '{"member":"lead","type":"step.reply","parts":[{"type":"text","text":"I will wait."}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797276002);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 16, NULL, '{"type":"run.ended","member":"lead","run":"fdqz5whf7zxx-1","finishReason":"idle"}', 1798797276166);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 17, 2, '{"member":"early","type":"step.input","text":"Your task, \"early\":\nDo the early part.\n\nRoots, where you may write: early\nCriterion: It is done.\nCheck, which the host runs when you deliver: test -f early/x"}', 1798797276632);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 18, 2, '{"member":"early","type":"step.reply","parts":[{"type":"call","id":"c27-0","name":"write","args":{"path":"early/x","content":"x\n"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797276968);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 19, 2, '{"member":"early","type":"step.result","reply":18,"index":0,"tool":"write","text":"Created early/x (2 bytes).","isError":false}', 1798797277162);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 20, 2, '{"member":"early","type":"step.reply","parts":[{"type":"call","id":"c28-0","name":"complete","args":{"summary":"Wrote it.","paths":[]}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797277284);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 21, NULL, '{"type":"check.started","task":"early","command":"test -f early/x"}', 1798797277630);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 22, NULL, '{"type":"check.finished","task":"early","command":"test -f early/x","passed":true}', 1798797277735);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 23, NULL, '{"type":"delivery.judged","task":"early","version":1,"verdict":"accepted","risk":"D2","checked":true,"summary":"Wrote it.","findings":[]}', 1798797278023);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 24, NULL, '{"type":"task.moved","task":"early","status":"completed","version":1}', 1798797278023);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 25, NULL, '{"type":"task.moved","task":"late","status":"claimable","version":1}', 1798797278023);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 26, 2, '{"member":"early","type":"step.result","reply":20,"index":0,"tool":"complete","text":"Accepted at risk D2.","isError":false}', 1798797278023);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 27, NULL, '{"type":"task.moved","task":"late","status":"in_progress","version":1}', 1798797278093);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 28, NULL, '{"type":"run.started","member":"late","run":"fdqz5whf7zxx-3","trigger":"task"}', 1798797278093);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 29, NULL, '{"type":"run.ended","member":"early","run":"fdqz5whf7zxx-2","finishReason":"completed"}', 1798797278141);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 30, 3, '{"member":"late","type":"step.input","text":"Your task, \"late\":\nDo the late part.\n\nRoots, where you may write: late\nCriterion: It is done.\nCheck, which the host runs when you deliver: test -f late/x\n\nIt builds on these results.\n\nFrom \"early\" (version 1): Wrote it."}', 1798797278628);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 31, 3, '{"member":"late","type":"step.reply","parts":[{"type":"call","id":"c29-0","name":"write","args":{"path":"late/x","content":"x\n"}}],"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"model":"local/scripted"}', 1798797278798);
INSERT INTO public.events VALUES ('fdqz5whf7zxx', 32, 3, '{"member":"late","type":"step.result","reply":31,"index":0,"tool":"write","text":"Created late/x (2 bytes).","isError":false}', 1798797278924);


INSERT INTO public.firings VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'b636f581-4d03-4205-829d-b33a45677b31', 1798797190592, '726eebc5-de2d-4777-8959-198327b36737', 1, 'click', '13c3166a-bdd0-45b2-8ce3-7783789a54a2', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', NULL, 'fired', NULL, '2a80d2f0-49d7-4e76-8912-3a6993f49793');


INSERT INTO public."issueJobs" VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'kzvkacht3kbm', 1798797190592, '2a80d2f0-49d7-4e76-8912-3a6993f49793', '2a80d2f0-49d7-4e76-8912-3a6993f49793', 4, '75c25b3a-4d69-4186-8fbb-4c2f636eba29', NULL, 0, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '726eebc5-de2d-4777-8959-198327b36737', 'completed', '[{"type":"assignment"}]', '[]', NULL, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', 1798797193129);
INSERT INTO public."issueJobs" VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '3cj9y9s0q797', 1798797176979, '94221cdd-594f-4dae-8956-5eb348a1abf3', '94221cdd-594f-4dae-8956-5eb348a1abf3', 4, 'b9f559e2-0247-4667-8af5-ef2a0636ea0c', '80270746-58b6-47a1-8d48-e19e45a7e83a', 1, '59202752-183f-4bc0-8de3-a43b66a27dae', NULL, 'completed', '[{"type":"assignment"}]', '[{"agentId":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3","by":"mention"}]', '{"outcome":"action","reason":"Assessed."}', '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797184263);
INSERT INTO public."issueJobs" VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'zd40brcxk6s0', 1798797181283, '94221cdd-594f-4dae-8956-5eb348a1abf3', '94221cdd-594f-4dae-8956-5eb348a1abf3', 6, '1d0ee20d-f9b5-479f-8c73-ca94a85abba3', '80270746-58b6-47a1-8d48-e19e45a7e83a', 0, '59202752-183f-4bc0-8de3-a43b66a27dae', NULL, 'completed', '[{"type":"comment","commentId":"51e14ab9-1b10-4b98-8dcf-296abe8a7e69","by":{"type":"agent","id":"b9f559e2-0247-4667-8af5-ef2a0636ea0c"},"target":{"type":"agent","id":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3"},"delegator":{"squadId":"80270746-58b6-47a1-8d48-e19e45a7e83a","issueId":"94221cdd-594f-4dae-8956-5eb348a1abf3","originatorId":"59202752-183f-4bc0-8de3-a43b66a27dae","autopilotId":null},"fallback":false}]', '[]', NULL, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797187778);
INSERT INTO public."issueJobs" VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'j2959nnb3spc', 1798797187778, '94221cdd-594f-4dae-8956-5eb348a1abf3', '94221cdd-594f-4dae-8956-5eb348a1abf3', 10, 'b9f559e2-0247-4667-8af5-ef2a0636ea0c', '80270746-58b6-47a1-8d48-e19e45a7e83a', 1, '59202752-183f-4bc0-8de3-a43b66a27dae', NULL, 'completed', '[{"type":"report","text":"coder finished:\n> FIXED it."}]', '[]', '{"outcome":"action","reason":"Assessed."}', '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797190238);


INSERT INTO public.issues VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '94221cdd-594f-4dae-8956-5eb348a1abf3', 1798797176979, 1, '40550754-02cc-42bd-b7e2-03d8ec4d1969', '"Fix login"', '"It hangs."', 'in_review', 'squad', '80270746-58b6-47a1-8d48-e19e45a7e83a', NULL, '94221cdd-594f-4dae-8956-5eb348a1abf3', '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"maxTokens":20000000}', 'muster/issue-1-94221cdd', 2, 0, NULL, NULL, NULL, 12, 1798797189386);
INSERT INTO public.issues VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '394ffb69-b599-4257-8f30-f23d8243c36e', 1798797190296, 2, '40550754-02cc-42bd-b7e2-03d8ec4d1969', '"Später"', '"Not yet."', 'backlog', NULL, NULL, NULL, '394ffb69-b599-4257-8f30-f23d8243c36e', '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', '59202752-183f-4bc0-8de3-a43b66a27dae', '{}', NULL, 0, 0, NULL, NULL, NULL, 2, 1798797190327);
INSERT INTO public.issues VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '2a80d2f0-49d7-4e76-8912-3a6993f49793', 1798797190592, 3, '40550754-02cc-42bd-b7e2-03d8ec4d1969', '"Watch"', '""', 'in_review', 'agent', '75c25b3a-4d69-4186-8fbb-4c2f636eba29', NULL, '2a80d2f0-49d7-4e76-8912-3a6993f49793', '{"type":"autopilot","id":"726eebc5-de2d-4777-8959-198327b36737"}', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"maxTokens":20000000}', 'muster/issue-3-2a80d2f0', 0, 0, NULL, NULL, NULL, 7, 1798797193129);


INSERT INTO public.jobs VALUES ('j2959nnb3spc', NULL, '/stored/project', '{"protocol":"squad","led":true,"isolation":"worktree","isolatesOutsiders":false,"branch":{"name":"muster/issue-1-94221cdd","base":"f797e882192635ebdc5706a090f9f84db6c034f4"},"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":19996000}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":0,"teammates":0,"liveRuns":0,"working":0,"workedMs":1267,"tickAt":1798797189399,"personSpoke":0}', 14, '53kxvfg5p5jx.53', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797187778, 1798797190223, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('bny28rf1nqh1', NULL, '/stored/project', '{"protocol":"team","led":true,"isolation":"worktree","isolatesOutsiders":false,"branch":{"name":"muster/bny28rf1nqh1","base":"f797e882192635ebdc5706a090f9f84db6c034f4"},"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":1500}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":0,"approvals":0,"segments":0,"teammates":0,"liveRuns":0,"working":0,"workedMs":3277,"tickAt":1798797267053,"personSpoke":0}', 12, 'yar8t6tg1xw1.18', '[]', NULL, NULL, NULL, '{}', '[]', '{"kind":"budget","reason":"The budget of 1500 tokens is spent. Raise --max-tokens."}', NULL, 1798797263608, NULL, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('3cj9y9s0q797', NULL, '/stored/project', '{"protocol":"squad","led":true,"isolation":"worktree","isolatesOutsiders":false,"branch":{"name":"muster/issue-1-94221cdd","base":"f797e882192635ebdc5706a090f9f84db6c034f4"},"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":10000500}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":0,"teammates":0,"liveRuns":0,"working":0,"workedMs":4627,"tickAt":1798797182432,"personSpoke":0}', 14, '53kxvfg5p5jx.11', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797176979, 1798797184147, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('zd40brcxk6s0', NULL, '/stored/project', '{"protocol":"issue","led":true,"isolation":"worktree","isolatesOutsiders":false,"branch":{"name":"muster/issue-1-94221cdd","base":"f797e882192635ebdc5706a090f9f84db6c034f4"},"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":19998000}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":0,"teammates":0,"liveRuns":0,"working":0,"workedMs":5145,"tickAt":1798797187667,"personSpoke":0}', 16, '53kxvfg5p5jx.40', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797181283, 1798797187766, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('kzvkacht3kbm', NULL, '/stored/project', '{"protocol":"issue","led":true,"isolation":"worktree","isolatesOutsiders":false,"branch":{"name":"muster/issue-3-2a80d2f0","base":"f797e882192635ebdc5706a090f9f84db6c034f4"},"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":0,"teammates":0,"liveRuns":0,"working":0,"workedMs":2038,"tickAt":1798797193009,"personSpoke":0}', 12, '53kxvfg5p5jx.69', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797190592, 1798797193082, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('tndc1f350dzf', NULL, '/stored/plain', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":1,"teammates":0,"liveRuns":0,"working":0,"workedMs":1228,"tickAt":1798797197335,"personSpoke":0}', 15, '7mtpcc4sxs4w.19', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797195995, 1798797197388, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('pxv00p156r4n', NULL, '/stored/project/docs', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":1,"teammates":0,"liveRuns":0,"working":0,"workedMs":1146,"tickAt":1798797202387,"personSpoke":0}', 16, '4df4sej5vxy0.19', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797201185, 1798797202468, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('7sehaqr0e0wb', NULL, '/stored/plain', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":0,"approvals":0,"segments":1,"teammates":0,"liveRuns":0,"working":0,"workedMs":986,"tickAt":1798797208787,"personSpoke":0}', 11, 'adap4n514ng5.13', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797207722, 1798797209122, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('md4be2gj2bwb', NULL, '/stored/plain', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":1,"approvals":0,"segments":1,"teammates":0,"liveRuns":0,"working":0,"workedMs":2200,"tickAt":1798797215743,"personSpoke":0}', 18, 'qz43mwe816zp.33', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797213462, 1798797215839, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('107z622d5d06', NULL, '/stored/approval', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":0,"approvals":1,"segments":1,"teammates":0,"liveRuns":0,"working":0,"workedMs":1814,"tickAt":1798797234367,"personSpoke":0}', 10, '5hy8pmfsd5np.12', '[]', NULL, NULL, NULL, '{}', '[]', '{"kind":"approval","id":"0ckx2a"}', NULL, 1798797232423, NULL, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('y6wtpnw9j0c4', NULL, '/stored/budget', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":1500}', 8, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', '{"tasks":1,"members":1,"runs":1,"messages":0,"deliveries":0,"approvals":0,"segments":1,"teammates":0,"liveRuns":0,"working":0,"workedMs":2683,"tickAt":1798797224437,"personSpoke":0}', 12, 'n9e843e4y71c.18', '[]', NULL, NULL, NULL, '{}', '[]', '{"kind":"budget","reason":"The budget of 1500 tokens is spent. Raise --max-tokens."}', NULL, 1798797221511, NULL, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('yfbt0nj0g95h', NULL, '/stored/project', '{"protocol":"team","led":true,"isolation":"worktree","isolatesOutsiders":false,"branch":{"name":"muster/yfbt0nj0g95h","base":"f797e882192635ebdc5706a090f9f84db6c034f4"},"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":4500,"outputTokens":500,"cachedTokens":0,"costUsd":null}', '{"tasks":2,"members":2,"runs":3,"messages":2,"deliveries":2,"approvals":0,"segments":2,"teammates":1,"liveRuns":0,"working":0,"workedMs":9358,"tickAt":1798797252792,"personSpoke":0}', 35, 'dk6vyg5d2bty.54', '[]', NULL, NULL, NULL, '{}', '[]', NULL, NULL, 1798797243320, 1798797252914, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');
INSERT INTO public.jobs VALUES ('fdqz5whf7zxx', NULL, '/stored/crash', '{"protocol":"team","led":true,"isolation":"shared","isolatesOutsiders":false,"branch":null,"backend":"in-process","model":"local/scripted","trust":null,"maxResumes":3,"limits":{"tasks":20000,"members":256,"steps":200,"messageChars":8000}}', '{"maxTokens":20000000}', 8, '{"inputTokens":4500,"outputTokens":500,"cachedTokens":0,"costUsd":null}', '{"tasks":3,"members":3,"runs":3,"messages":1,"deliveries":1,"approvals":0,"segments":3,"teammates":2,"liveRuns":1,"working":1,"workedMs":4889,"tickAt":1798797278933,"personSpoke":0}', 32, 'kc86dv5wq0ft.45', '[{"taskId":3,"parentId":1,"task":"late","site":0,"roots":["late"]}]', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, '{}', '[]', NULL, NULL, 1798797273862, NULL, '{"home":"f74870c4-8cca-47e9-8710-30c29fabf55a","host":"recorder","remote":false,"stay":1}');


INSERT INTO public.members VALUES ('yfbt0nj0g95h', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":2,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('zd40brcxk6s0', 1, 'coder', 'coder', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('3cj9y9s0q797', 1, 'chief', 'chief', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":[],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('y6wtpnw9j0c4', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', 1, 1, NULL, 'resume', 1798797224437, NULL, '{"open":true,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":{"fingerprint":"yw6MYGpiGT4UWmccWqZurU4EP9F4YZEwhCLNCq4Ly90","times":1},"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('7sehaqr0e0wb', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('kzvkacht3kbm', 1, 'watcher', 'watcher', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('j2959nnb3spc', 1, 'chief', 'chief', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":[],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('tndc1f350dzf', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('pxv00p156r4n', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('md4be2gj2bwb', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('107z622d5d06', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', 1, 1, NULL, NULL, NULL, '{"kind":"approval","id":"0ckx2a"}', '{"open":true,"calls":[{"reply":7,"index":0,"started":false}],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('yfbt0nj0g95h', 2, 'merged', 'merged', 'teammate', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"2.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('bny28rf1nqh1', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', 1, 1, NULL, 'resume', 1798797267053, NULL, '{"open":true,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":{"fingerprint":"UwVhKTroQeQP8KWOT-B6Lyuv-IjYNxcFwYgUal_l5wU","times":1},"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('fdqz5whf7zxx', 2, 'early', 'early', 'teammate', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', NULL, 0, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"2.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('fdqz5whf7zxx', 1, 'lead', 'lead', 'lead', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', 1, 1, NULL, NULL, NULL, NULL, '{"open":false,"calls":[],"briefed":"1.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":null,"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);
INSERT INTO public.members VALUES ('fdqz5whf7zxx', 3, 'late', 'late', 'teammate', '{"model":"local/scripted","name":"default","description":"General work, with all of its parent''s tools.","instructions":"","runner":"model"}', '{"roots":["."],"allow":[["Bash(test *)","Bash(rm *)"]],"ask":["Bash(touch *)"],"deny":[],"tools":[],"sandbox":"off"}', 3, 1, 3, NULL, NULL, NULL, '{"open":true,"calls":[],"briefed":"3.1","replyFrom":null,"reminders":0,"idleHolds":0,"retries":0,"resumes":0,"repeat":{"fingerprint":"_VhsUdF_-zseqnxWRykSH05U9DSCwQJplMC1AbKnCPU","times":1},"keepFrom":0,"deliveredAfter":0,"warned":{}}', 0, NULL);


INSERT INTO public.messages VALUES ('yfbt0nj0g95h', 1, 1, NULL, 'muster', '"Task \"merged\" completed version 1 in 2 steps (accepted, risk D2, checked).\nSummary: LAST-PART\nChanged: merged/x"', 1, 27, 1798797248842);
INSERT INTO public.messages VALUES ('yfbt0nj0g95h', 2, 1, NULL, 'muster', '"Nobody is working, and every task is delivered or dealt with. Integrate the results, then call complete."', 0, 27, 1798797249565);
INSERT INTO public.messages VALUES ('fdqz5whf7zxx', 1, 1, NULL, 'muster', '"Task \"early\" completed version 1 in 2 steps (accepted, risk D2, checked).\nSummary: Wrote it.\nChanged: early/x"', 1, NULL, 1798797278023);


INSERT INTO public.migrations VALUES (1);
INSERT INTO public.migrations VALUES (2);
INSERT INTO public.migrations VALUES (3);
INSERT INTO public.migrations VALUES (4);


INSERT INTO public.nodes VALUES ('1yvcdp4yvcx6', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', '{"projects":["40550754-02cc-42bd-b7e2-03d8ec4d1969"],"runners":[],"functions":[],"tools":[]}', 1798797193674);


INSERT INTO public.origins VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '3cj9y9s0q797', '40550754-02cc-42bd-b7e2-03d8ec4d1969', '59202752-183f-4bc0-8de3-a43b66a27dae');
INSERT INTO public.origins VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'zd40brcxk6s0', '40550754-02cc-42bd-b7e2-03d8ec4d1969', '59202752-183f-4bc0-8de3-a43b66a27dae');
INSERT INTO public.origins VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'j2959nnb3spc', '40550754-02cc-42bd-b7e2-03d8ec4d1969', '59202752-183f-4bc0-8de3-a43b66a27dae');
INSERT INTO public.origins VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'kzvkacht3kbm', '40550754-02cc-42bd-b7e2-03d8ec4d1969', 'a1d95a70-ccdb-422a-b573-7951e2186fd5');


INSERT INTO public.projects VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '40550754-02cc-42bd-b7e2-03d8ec4d1969', 'project', '/stored/project', 1798797174923);


INSERT INTO public.runs VALUES ('bny28rf1nqh1', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'waiting', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797263776, 1798797267053);
INSERT INTO public.runs VALUES ('tndc1f350dzf', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797196107, 1798797197335);
INSERT INTO public.runs VALUES ('3cj9y9s0q797', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797177805, 1798797182432);
INSERT INTO public.runs VALUES ('md4be2gj2bwb', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797213543, 1798797215743);
INSERT INTO public.runs VALUES ('pxv00p156r4n', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797201241, 1798797202387);
INSERT INTO public.runs VALUES ('zd40brcxk6s0', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797182522, 1798797187667);
INSERT INTO public.runs VALUES ('yfbt0nj0g95h', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'idle', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797243434, 1798797245935);
INSERT INTO public.runs VALUES ('j2959nnb3spc', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797188132, 1798797189399);
INSERT INTO public.runs VALUES ('7sehaqr0e0wb', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'failed', '[]', 1, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', 1798797207801, 1798797208787);
INSERT INTO public.runs VALUES ('kzvkacht3kbm', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 1, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', 1798797190971, 1798797193009);
INSERT INTO public.runs VALUES ('y6wtpnw9j0c4', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'waiting', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797221754, 1798797224437);
INSERT INTO public.runs VALUES ('107z622d5d06', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'waiting', '[]', 1, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', 1798797232553, 1798797234367);
INSERT INTO public.runs VALUES ('yfbt0nj0g95h', 3, 1, 1, 'message', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 1, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', 1798797249565, 1798797252792);
INSERT INTO public.runs VALUES ('yfbt0nj0g95h', 2, 2, 2, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797245701, 1798797249565);
INSERT INTO public.runs VALUES ('fdqz5whf7zxx', 2, 2, 2, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'completed', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797275902, 1798797278141);
INSERT INTO public.runs VALUES ('fdqz5whf7zxx', 3, 3, 3, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', 1798797308093, NULL, NULL, '[]', 1, '{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null}', 1798797278093, NULL);
INSERT INTO public.runs VALUES ('fdqz5whf7zxx', 1, 1, 1, 'task', '{"host":"recorder","pid":1,"started":"","home":"f74870c4-8cca-47e9-8710-30c29fabf55a","space":"recorder"}', NULL, NULL, 'idle', '[]', 2, '{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null}', 1798797274044, 1798797276166);


INSERT INTO public.segments VALUES ('tndc1f350dzf', 1, 1, '["."]', '61fa99343cd2066c873fafeaf40994bb369dcb3e-cdb4ee2aea69cc6a', '[]', 1);
INSERT INTO public.segments VALUES ('pxv00p156r4n', 1, 1, '["."]', 'a2cee25e07384988b388900d21dd2c9bd32ed487-cdb4ee2aea69cc6a', '[]', 1);
INSERT INTO public.segments VALUES ('7sehaqr0e0wb', 1, 1, '["."]', '61fa99343cd2066c873fafeaf40994bb369dcb3e-cdb4ee2aea69cc6a', '[]', NULL);
INSERT INTO public.segments VALUES ('md4be2gj2bwb', 1, 1, '["."]', '61fa99343cd2066c873fafeaf40994bb369dcb3e-cdb4ee2aea69cc6a', '[{"path":"README.md","before":{"blob":"cf2f291478903e4ab3c5e60ad604084aa2054de3","mode":"100644"},"after":{"blob":"f4d026e52f3cc127ec725d4016b259b92adbcaee","mode":"100644"}},{"path":"new.txt","before":null,"after":{"blob":"587be6b4c3f93f93c489c0111bba5596147a26cb","mode":"100644"}},{"path":"old.txt","before":{"blob":"3367afdbbf91e638efe983616377c60477cc6612","mode":"100644"},"after":null}]', 1);
INSERT INTO public.segments VALUES ('y6wtpnw9j0c4', 1, 1, '["."]', '61fa99343cd2066c873fafeaf40994bb369dcb3e-cdb4ee2aea69cc6a', '[{"path":"budget-1.txt","before":null,"after":{"blob":"587be6b4c3f93f93c489c0111bba5596147a26cb","mode":"100644"}}]', NULL);
INSERT INTO public.segments VALUES ('107z622d5d06', 1, 1, '["."]', '61fa99343cd2066c873fafeaf40994bb369dcb3e-cdb4ee2aea69cc6a', '[]', NULL);
INSERT INTO public.segments VALUES ('yfbt0nj0g95h', 1, 2, '[]', '', '[]', 1);
INSERT INTO public.segments VALUES ('yfbt0nj0g95h', 2, 2, '["merged"]', '', '[{"path":"merged/x","before":null,"after":{"blob":"587be6b4c3f93f93c489c0111bba5596147a26cb","mode":"100644"}}]', 1);
INSERT INTO public.segments VALUES ('fdqz5whf7zxx', 1, 1, '["."]', '61fa99343cd2066c873fafeaf40994bb369dcb3e-cdb4ee2aea69cc6a', NULL, NULL);
INSERT INTO public.segments VALUES ('fdqz5whf7zxx', 2, 2, '["early"]', '4b825dc642cb6eb9a060e54bf8d69288fbee4904-f408830bcc7fab37', '[{"path":"early/x","before":null,"after":{"blob":"587be6b4c3f93f93c489c0111bba5596147a26cb","mode":"100644"}}]', 1);
INSERT INTO public.segments VALUES ('fdqz5whf7zxx', 3, 3, '["late"]', '4b825dc642cb6eb9a060e54bf8d69288fbee4904-089001a35679a33e', NULL, NULL);


INSERT INTO public.squads VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '80270746-58b6-47a1-8d48-e19e45a7e83a', 1798797176801, 'Core', '""', 0, '"Keep it small."', NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'b9f559e2-0247-4667-8af5-ef2a0636ea0c', '[{"type":"agent","id":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3","role":"the coder","joinedAt":1798797176801}]');


INSERT INTO public.tasks VALUES ('tndc1f350dzf', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-remember","roots":["."],"criteria":[],"checks":[]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 0, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797196789}', 1798797195995, 1798797196107, 1798797197254);
INSERT INTO public.tasks VALUES ('3cj9y9s0q797', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"#1 Fix login\n\nIt hangs.\n\n## Why you were woken\n\nThe issue was assigned to you.","roots":[],"criteria":[],"checks":[]}', 0, '', 'completed', 1, 0, -1, '{}', NULL, NULL, -1, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797181219}', 1798797176979, 1798797177805, 1798797182307);
INSERT INTO public.tasks VALUES ('j2959nnb3spc', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"#1 Fix login\n\nIt hangs.\n\n## Why you were woken\n\ncoder finished:\n> FIXED it.","roots":[],"criteria":[],"checks":[]}', 0, '', 'completed', 1, 0, -1, '{}', NULL, NULL, -1, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797189247}', 1798797187778, 1798797188132, 1798797189386);
INSERT INTO public.tasks VALUES ('zd40brcxk6s0', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"#1 Fix login\n\nIt hangs.\n\n## Why you were woken\n\nchief (agent) commented:\n> [@coder](mention://agent/1d0ee20d-f9b5-479f-8c73-ca94a85abba3) Over to you.","roots":["."],"criteria":[],"checks":[]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 1, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797185019}', 1798797181283, 1798797182522, 1798797186960);
INSERT INTO public.tasks VALUES ('kzvkacht3kbm', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"#3 Watch\n\n## Why you were woken\n\nThe issue was assigned to you.","roots":["."],"criteria":[],"checks":[]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 1, NULL, 1, NULL, NULL, 0, '{"steps":1,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"steps":1,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797191855}', 1798797190592, 1798797190971, 1798797192506);
INSERT INTO public.tasks VALUES ('pxv00p156r4n', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-remember","roots":["."],"criteria":[],"checks":[]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 0, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797201913}', 1798797201185, 1798797201241, 1798797202314);
INSERT INTO public.tasks VALUES ('md4be2gj2bwb', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-change","roots":["."],"criteria":[],"checks":[{"command":"test -f new.txt","by":"person"}]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 0, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797214360}', 1798797213462, 1798797213543, 1798797215668);
INSERT INTO public.tasks VALUES ('7sehaqr0e0wb', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-fail","roots":["."],"criteria":[],"checks":[]}', 1, '', 'failed', 1, 0, -1, '{}', NULL, NULL, 0, NULL, NULL, '{"code":"gave_up","message":"It cannot be done."}', NULL, 0, '{"steps":1,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"steps":1,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797208681}', 1798797207722, 1798797207801, 1798797208731);
INSERT INTO public.tasks VALUES ('107z622d5d06', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-approval","roots":["."],"criteria":[],"checks":[]}', 1, '', 'in_progress', 1, 0, -1, '{}', NULL, NULL, 0, NULL, NULL, NULL, NULL, 0, '{"steps":1,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"steps":1,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797234145}', 1798797232423, 1798797232553, NULL);
INSERT INTO public.tasks VALUES ('y6wtpnw9j0c4', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-budget","roots":["."],"criteria":[],"checks":[]}', 1, '', 'in_progress', 1, 0, -1, '{}', NULL, NULL, 0, NULL, NULL, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797223788}', 1798797221511, 1798797221754, NULL);
INSERT INTO public.tasks VALUES ('yfbt0nj0g95h', 2, 'merged', 'merged', 'team', 1, 2, '{"goal":"Do the merged part.","roots":["merged"],"criteria":["It is done."],"checks":[{"command":"test -f merged/x","by":"model"}]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 2, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797247132}', 1798797245607, 1798797245701, 1798797248842);
INSERT INTO public.tasks VALUES ('yfbt0nj0g95h', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-worktree","roots":["."],"criteria":[],"checks":[]}', 1, '', 'completed', 1, 0, -1, '{}', NULL, NULL, 1, NULL, 2, NULL, NULL, 0, '{"steps":3,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":2700,"outputTokens":300,"cachedTokens":0,"costUsd":null},"steps":3,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797245572}', 1798797243320, 1798797243434, 1798797252057);
INSERT INTO public.tasks VALUES ('bny28rf1nqh1', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-unfinished","roots":["."],"criteria":[],"checks":[]}', 1, '', 'in_progress', 1, 0, -1, '{}', NULL, NULL, 1, NULL, NULL, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797266397}', 1798797263608, 1798797263776, NULL);
INSERT INTO public.tasks VALUES ('fdqz5whf7zxx', 1, 'root', 'root', 'root', NULL, 1, '{"goal":"GOAL-crash","roots":["."],"criteria":[],"checks":[]}', 1, '', 'in_progress', 1, 0, -1, '{}', NULL, NULL, 0, NULL, NULL, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797275638}', 1798797273862, 1798797274044, NULL);
INSERT INTO public.tasks VALUES ('fdqz5whf7zxx', 2, 'early', 'early', 'team', 1, 2, '{"goal":"Do the early part.","roots":["early"],"criteria":["It is done."],"checks":[{"command":"test -f early/x","by":"model"}]}', 1, '', 'completed', 1, 0, -2, '{}', NULL, NULL, 0, NULL, 1, NULL, NULL, 0, '{"steps":2,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":1800,"outputTokens":200,"cachedTokens":0,"costUsd":null},"steps":2,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797276968}', 1798797275740, 1798797275902, 1798797278023);
INSERT INTO public.tasks VALUES ('fdqz5whf7zxx', 3, 'late', 'late', 'team', 1, 3, '{"goal":"Do the late part.","roots":["late"],"criteria":["It is done."],"checks":[{"command":"test -f late/x","by":"model"}]}', 1, '', 'in_progress', 1, 0, -1, '{"early":1}', NULL, NULL, 0, NULL, NULL, NULL, NULL, 0, '{"steps":1,"refusals":0,"hookHolds":0,"failedCalls":0,"refusedWrites":0}', '{"usage":{"inputTokens":900,"outputTokens":100,"cachedTokens":0,"costUsd":null},"steps":1,"contextTokens":900,"conflicts":0,"firstActivityAt":1798797278798}', 1798797275740, 1798797278093, NULL);


INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '658faf95-040b-4e79-8527-dbe3bc45c401', 1798797176979, '94221cdd-594f-4dae-8956-5eb348a1abf3', 1, '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', NULL, '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"created"}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '61236d76-cee9-4a6e-8837-d086935d0584', 1798797176979, '94221cdd-594f-4dae-8956-5eb348a1abf3', 2, '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', NULL, '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"assigned","assignee":{"type":"squad","id":"80270746-58b6-47a1-8d48-e19e45a7e83a"}}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '55d1a97d-9889-456b-86a7-cf49578f5f41', 1798797176979, '94221cdd-594f-4dae-8956-5eb348a1abf3', 3, '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', NULL, '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"trigger","cause":"assignment","triggers":[{"target":{"type":"squad","id":"80270746-58b6-47a1-8d48-e19e45a7e83a"},"agentId":"b9f559e2-0247-4667-8af5-ef2a0636ea0c","outcome":"queued","jobId":"3cj9y9s0q797"}]}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '51e14ab9-1b10-4b98-8dcf-296abe8a7e69', 1798797181283, '94221cdd-594f-4dae-8956-5eb348a1abf3', 5, '{"type":"agent","id":"b9f559e2-0247-4667-8af5-ef2a0636ea0c"}', '3cj9y9s0q797', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"comment","body":"[@coder](mention://agent/1d0ee20d-f9b5-479f-8c73-ca94a85abba3) Over to you.","replyTo":null,"triggers":[{"target":{"type":"agent","id":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3"},"agentId":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3","outcome":"queued","jobId":"zd40brcxk6s0"}],"edited":null}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'db7c1e10-cbf9-45af-8edb-b9b1534c175f', 1798797182307, '94221cdd-594f-4dae-8956-5eb348a1abf3', 7, '{"type":"agent","id":"b9f559e2-0247-4667-8af5-ef2a0636ea0c"}', '3cj9y9s0q797', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"decision","outcome":"action","reason":"Assessed."}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'ef12934c-87a6-4603-81cc-8e8138199cba', 1798797187778, '94221cdd-594f-4dae-8956-5eb348a1abf3', 8, '{"type":"agent","id":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3"}', 'zd40brcxk6s0', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"comment","body":"FIXED it.","replyTo":null,"triggers":[],"edited":null}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '22fed94a-5aff-414a-8aa3-5f8f7c0bea09', 1798797187778, '94221cdd-594f-4dae-8956-5eb348a1abf3', 9, '{"type":"agent","id":"1d0ee20d-f9b5-479f-8c73-ca94a85abba3"}', 'zd40brcxk6s0', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"trigger","cause":"report","triggers":[{"target":{"type":"squad","id":"80270746-58b6-47a1-8d48-e19e45a7e83a"},"agentId":"b9f559e2-0247-4667-8af5-ef2a0636ea0c","outcome":"queued","jobId":"j2959nnb3spc"}]}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '9f7efb90-9569-4574-83af-7d97b2dde883', 1798797189288, '94221cdd-594f-4dae-8956-5eb348a1abf3', 11, '{"type":"agent","id":"b9f559e2-0247-4667-8af5-ef2a0636ea0c"}', 'j2959nnb3spc', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"status","from":"todo","to":"in_review"}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '87ea6ea3-53cc-4342-84e6-e540aff8a708', 1798797189386, '94221cdd-594f-4dae-8956-5eb348a1abf3', 12, '{"type":"agent","id":"b9f559e2-0247-4667-8af5-ef2a0636ea0c"}', 'j2959nnb3spc', '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"decision","outcome":"action","reason":"Assessed."}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '14f480da-f096-48a1-86f6-42e6e8473843', 1798797190296, '394ffb69-b599-4257-8f30-f23d8243c36e', 1, '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', NULL, '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"created"}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '1b61fd1e-a4ce-4f55-8639-0b319a174ff3', 1798797190327, '394ffb69-b599-4257-8f30-f23d8243c36e', 2, '{"type":"user","id":"59202752-183f-4bc0-8de3-a43b66a27dae"}', NULL, '59202752-183f-4bc0-8de3-a43b66a27dae', '{"type":"comment","body":"Die GRÖSSE stimmt nicht.","replyTo":null,"triggers":[],"edited":null}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '70109840-e10a-4438-8174-0c11d6d236c3', 1798797190592, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 1, '{"type":"autopilot","id":"726eebc5-de2d-4777-8959-198327b36737"}', NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"type":"created"}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '9c8a9836-2b2e-4161-8f3d-11d05e44cb68', 1798797190592, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 2, '{"type":"autopilot","id":"726eebc5-de2d-4777-8959-198327b36737"}', NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"type":"assigned","assignee":{"type":"agent","id":"75c25b3a-4d69-4186-8fbb-4c2f636eba29"}}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '9db83dcf-4a20-4b2e-8ac7-3c399e8a2de4', 1798797190592, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 5, '{"type":"agent","id":"75c25b3a-4d69-4186-8fbb-4c2f636eba29"}', 'kzvkacht3kbm', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"type":"status","from":"todo","to":"in_progress"}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'c5ddf820-05c7-40b0-8008-72629c9a4cb2', 1798797190592, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 3, '{"type":"autopilot","id":"726eebc5-de2d-4777-8959-198327b36737"}', NULL, 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"type":"trigger","cause":"assignment","triggers":[{"target":{"type":"agent","id":"75c25b3a-4d69-4186-8fbb-4c2f636eba29"},"agentId":"75c25b3a-4d69-4186-8fbb-4c2f636eba29","outcome":"queued","jobId":"kzvkacht3kbm"}]}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '97c91f24-4a7f-4257-87f3-c5fe519a270b', 1798797193129, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 6, '{"type":"agent","id":"75c25b3a-4d69-4186-8fbb-4c2f636eba29"}', 'kzvkacht3kbm', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"type":"comment","body":"All is quiet.","replyTo":null,"triggers":[],"edited":null}');
INSERT INTO public.timeline VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '650280b8-8f89-4d25-8e1d-4f5aea92abe9', 1798797193129, '2a80d2f0-49d7-4e76-8912-3a6993f49793', 7, '{"type":"agent","id":"75c25b3a-4d69-4186-8fbb-4c2f636eba29"}', 'kzvkacht3kbm', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', '{"type":"status","from":"in_progress","to":"in_review"}');


INSERT INTO public.tokens VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'aa48c23c-325a-46ba-a27b-131165e0f352', 'da12fb759d1377efb26bf3e5c3f5459d46e8ebcdd4db4f3d3b50bea708c943b3', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'api', 'muster serve', NULL, NULL, 1798797175762, 1799401975762);
INSERT INTO public.tokens VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'c77f4082-d85e-4b84-8a23-3ea82193e977', 'e68c6aa882ed86a0044bb2c9eaf9824eb25548699e19d98c6c8ca679c8cb5e12', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'login', 'muster serve', NULL, NULL, 1798797175790, 1798883575790);
INSERT INTO public.tokens VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '65974477-f949-48dc-ac92-fbd6d81cff9c', '6f3ee0814b3636a90cb1ff0db9dcb4eeaa64783b562b78fd91765534f7d31b35', '6aacb1a2-76c9-4b15-affd-363e858bbd7f', 'api', 'first token', NULL, NULL, 1798797176127, NULL);
INSERT INTO public.tokens VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'db675e8d-797a-4b6a-aed7-142e85f50796', 'b4202c01c04e121228c22bbcd9a9d3be78af3acb523c0c4d38da95e76f38047c', '59202752-183f-4bc0-8de3-a43b66a27dae', 'api', 'first token', NULL, NULL, 1798797176316, NULL);


INSERT INTO public.users VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'a1d95a70-ccdb-422a-b573-7951e2186fd5', 'owner', 'owner', 1798797174884);
INSERT INTO public.users VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '6aacb1a2-76c9-4b15-affd-363e858bbd7f', 'admin', 'admin', 1798797176103);
INSERT INTO public.users VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', '59202752-183f-4bc0-8de3-a43b66a27dae', 'member', 'member', 1798797176285);


INSERT INTO public.workspaces VALUES ('a26ad2a6-236b-4a63-97f5-cf9dd751865c', 'default', 1798797174884);


SELECT pg_catalog.setval('graphile_worker.job_queues_id_seq', 1, false);


SELECT pg_catalog.setval('graphile_worker.jobs_id_seq1', 22, true);


SELECT pg_catalog.setval('graphile_worker.tasks_id_seq', 23, true);


ALTER TABLE ONLY graphile_worker._private_job_queues
    ADD CONSTRAINT job_queues_pkey1 PRIMARY KEY (id);


ALTER TABLE ONLY graphile_worker._private_job_queues
    ADD CONSTRAINT job_queues_queue_name_key UNIQUE (queue_name);


ALTER TABLE ONLY graphile_worker._private_jobs
    ADD CONSTRAINT jobs_key_key1 UNIQUE (key);


ALTER TABLE ONLY graphile_worker._private_jobs
    ADD CONSTRAINT jobs_pkey1 PRIMARY KEY (id);


ALTER TABLE ONLY graphile_worker._private_known_crontabs
    ADD CONSTRAINT known_crontabs_pkey PRIMARY KEY (identifier);


ALTER TABLE ONLY graphile_worker.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (id);


ALTER TABLE ONLY graphile_worker._private_tasks
    ADD CONSTRAINT tasks_identifier_key UNIQUE (identifier);


ALTER TABLE ONLY graphile_worker._private_tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_key PRIMARY KEY (id);


ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.attentions
    ADD CONSTRAINT attentions_key PRIMARY KEY ("issueId", "userId");


ALTER TABLE ONLY public.autopilots
    ADD CONSTRAINT autopilots_key PRIMARY KEY (id);


ALTER TABLE ONLY public.autopilots
    ADD CONSTRAINT autopilots_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.commit_receipts
    ADD CONSTRAINT commit_receipts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_key PRIMARY KEY ("jobId", "taskId", "onId");


ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_key PRIMARY KEY ("jobId", seq);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_key PRIMARY KEY (id);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT firings_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public."githubHooks"
    ADD CONSTRAINT "githubHooks_key" PRIMARY KEY (id);


ALTER TABLE ONLY public."githubHooks"
    ADD CONSTRAINT "githubHooks_workspace" UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public."issueDependencies"
    ADD CONSTRAINT "issueDependencies_key" PRIMARY KEY ("issueId", "onId");


ALTER TABLE ONLY public."issueJobs"
    ADD CONSTRAINT "issueJobs_key" PRIMARY KEY (id);


ALTER TABLE ONLY public."issueJobs"
    ADD CONSTRAINT "issueJobs_workspace" UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.issues
    ADD CONSTRAINT issues_key PRIMARY KEY (id);


ALTER TABLE ONLY public.issues
    ADD CONSTRAINT issues_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_key PRIMARY KEY (id);


ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (version);


ALTER TABLE ONLY public.nodes
    ADD CONSTRAINT nodes_key PRIMARY KEY (id);


ALTER TABLE ONLY public.origins
    ADD CONSTRAINT origins_key PRIMARY KEY ("jobId");


ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_key PRIMARY KEY ("jobId", seq);


ALTER TABLE ONLY public.peers
    ADD CONSTRAINT peers_key PRIMARY KEY (home, name);


ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_key PRIMARY KEY (id);


ALTER TABLE ONLY public.projects
    ADD CONSTRAINT projects_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_key PRIMARY KEY (id);


ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.segments
    ADD CONSTRAINT segments_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.squads
    ADD CONSTRAINT squads_key PRIMARY KEY (id);


ALTER TABLE ONLY public.squads
    ADD CONSTRAINT squads_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_key PRIMARY KEY ("jobId", id);


ALTER TABLE ONLY public.timeline
    ADD CONSTRAINT timeline_key PRIMARY KEY (id);


ALTER TABLE ONLY public.timeline
    ADD CONSTRAINT timeline_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_key PRIMARY KEY (id);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_key PRIMARY KEY (id);


ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_workspace UNIQUE ("workspaceId", id);


ALTER TABLE ONLY public.workspaces
    ADD CONSTRAINT workspaces_key PRIMARY KEY (id);


CREATE INDEX jobs_main_index ON graphile_worker._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id, job_queue_id) WHERE (is_available = true);


CREATE INDEX jobs_no_queue_index ON graphile_worker._private_jobs USING btree (priority, run_at) INCLUDE (id, task_id) WHERE ((is_available = true) AND (job_queue_id IS NULL));


CREATE INDEX approvals_by_call ON public.approvals USING btree ("jobId", fingerprint, id) WHERE (fingerprint IS NOT NULL);


CREATE INDEX approvals_by_member ON public.approvals USING btree ("jobId", used, "memberId", id) WHERE ("memberId" IS NOT NULL);


CREATE INDEX autopilots_due ON public.autopilots USING btree ("dueAt") WHERE ("dueAt" IS NOT NULL);


CREATE INDEX dependencies_on ON public.dependencies USING btree ("jobId", "onId", "taskId") WHERE ("onId" IS NOT NULL);


CREATE INDEX events_by_member ON public.events USING btree ("jobId", "memberId", seq) WHERE ("memberId" IS NOT NULL);


CREATE INDEX firings_history ON public.firings USING btree ("autopilotId", seq);


CREATE UNIQUE INDEX firings_once ON public.firings USING btree ("autopilotId", source, key);


CREATE INDEX "issueDependencies_on" ON public."issueDependencies" USING btree ("onId");


CREATE INDEX "issueJobs_family" ON public."issueJobs" USING btree ("rootId");


CREATE INDEX "issueJobs_issue" ON public."issueJobs" USING btree ("issueId", seq);


CREATE INDEX "issueJobs_open" ON public."issueJobs" USING btree ("agentId") WHERE ("endedAt" IS NULL);


CREATE INDEX issues_assignee ON public.issues USING btree ("assigneeId") WHERE ("assigneeId" IS NOT NULL);


CREATE INDEX issues_branch ON public.issues USING btree (branch) WHERE (branch IS NOT NULL);


CREATE INDEX issues_family ON public.issues USING btree ("rootId");


CREATE UNIQUE INDEX issues_number ON public.issues USING btree ("workspaceId", number);


CREATE INDEX jobs_by_age ON public.jobs USING btree ("createdAt");


CREATE INDEX jobs_by_dir ON public.jobs USING btree (dir, "createdAt");


CREATE UNIQUE INDEX jobs_by_key ON public.jobs USING btree (key) WHERE (key IS NOT NULL);


CREATE INDEX jobs_due ON public.jobs USING btree ("dueAt") WHERE ("dueAt" IS NOT NULL);


CREATE INDEX jobs_holding ON public.jobs USING btree (holder) WHERE (holder IS NOT NULL);


CREATE UNIQUE INDEX members_by_key ON public.members USING btree ("jobId", key) WHERE (key IS NOT NULL);


CREATE INDEX members_by_role ON public.members USING btree ("jobId", role, id) WHERE (role IS NOT NULL);


CREATE INDEX members_waiting ON public.members USING btree ("jobId", id) WHERE (wait IS NOT NULL);


CREATE INDEX members_woken ON public.members USING btree ("jobId", "wakeAt", id) WHERE ("wakeAt" IS NOT NULL);


CREATE INDEX messages_between ON public.messages USING btree ("jobId", "fromId", "toId", id) WHERE ("fromId" IS NOT NULL);


CREATE INDEX messages_unread ON public.messages USING btree ("jobId", "toId", quiet, id) WHERE ("consumedBy" IS NULL);


CREATE INDEX origins_by_workspace ON public.origins USING btree ("workspaceId");


CREATE UNIQUE INDEX projects_by_dir ON public.projects USING btree ("workspaceId", dir);


CREATE INDEX receipts_by_age ON public.receipts USING btree ("createdAt");


CREATE INDEX runs_live ON public.runs USING btree ("jobId", "leaseUntil") WHERE ("leaseUntil" IS NOT NULL);


CREATE INDEX segments_by_task ON public.segments USING btree ("jobId", "taskId", id) WHERE ("taskId" IS NOT NULL);


CREATE INDEX segments_open ON public.segments USING btree ("jobId", id) WHERE (changes IS NULL);


CREATE INDEX tasks_by_call ON public.tasks USING btree ("jobId", "callKey") WHERE ("callKey" IS NOT NULL);


CREATE UNIQUE INDEX tasks_by_key ON public.tasks USING btree ("jobId", key) WHERE (key IS NOT NULL);


CREATE INDEX tasks_by_owner ON public.tasks USING btree ("jobId", "ownerId", status) WHERE ("ownerId" IS NOT NULL);


CREATE INDEX tasks_by_parent ON public.tasks USING btree ("jobId", "parentId", id) WHERE ("parentId" IS NOT NULL);


CREATE INDEX tasks_failed ON public.tasks USING btree ("jobId", "parentId") WHERE (failure IS NOT NULL);


CREATE INDEX tasks_in_pool ON public.tasks USING btree ("jobId", status, "profileKey", priority, id) WHERE ("ownerId" IS NULL);


CREATE INDEX tasks_unfinished ON public.tasks USING btree ("jobId", "parentId") WHERE ("endedAt" IS NULL);


CREATE UNIQUE INDEX timeline_issue ON public.timeline USING btree ("issueId", seq);


CREATE UNIQUE INDEX tokens_by_hash ON public.tokens USING btree (hash);


CREATE UNIQUE INDEX workspaces_by_name ON public.workspaces USING btree (name);


ALTER TABLE ONLY public.agents
    ADD CONSTRAINT "agents_ownerId" FOREIGN KEY ("workspaceId", "ownerId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.attentions
    ADD CONSTRAINT "attentions_issueId" FOREIGN KEY ("workspaceId", "issueId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public.attentions
    ADD CONSTRAINT "attentions_userId" FOREIGN KEY ("workspaceId", "userId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.autopilots
    ADD CONSTRAINT "autopilots_ownerId" FOREIGN KEY ("workspaceId", "ownerId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.autopilots
    ADD CONSTRAINT "autopilots_projectId" FOREIGN KEY ("workspaceId", "projectId") REFERENCES public.projects("workspaceId", id);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT "firings_autopilotId" FOREIGN KEY ("workspaceId", "autopilotId") REFERENCES public.autopilots("workspaceId", id);


ALTER TABLE ONLY public.firings
    ADD CONSTRAINT "firings_issueId" FOREIGN KEY ("workspaceId", "issueId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public."githubHooks"
    ADD CONSTRAINT "githubHooks_id" FOREIGN KEY ("workspaceId", id) REFERENCES public.projects("workspaceId", id);


ALTER TABLE ONLY public."issueDependencies"
    ADD CONSTRAINT "issueDependencies_issueId" FOREIGN KEY ("workspaceId", "issueId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public."issueDependencies"
    ADD CONSTRAINT "issueDependencies_onId" FOREIGN KEY ("workspaceId", "onId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public."issueJobs"
    ADD CONSTRAINT "issueJobs_agentId" FOREIGN KEY ("workspaceId", "agentId") REFERENCES public.agents("workspaceId", id);


ALTER TABLE ONLY public."issueJobs"
    ADD CONSTRAINT "issueJobs_issueId" FOREIGN KEY ("workspaceId", "issueId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public."issueJobs"
    ADD CONSTRAINT "issueJobs_originatorId" FOREIGN KEY ("workspaceId", "originatorId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public."issueJobs"
    ADD CONSTRAINT "issueJobs_squadId" FOREIGN KEY ("workspaceId", "squadId") REFERENCES public.squads("workspaceId", id);


ALTER TABLE ONLY public.issues
    ADD CONSTRAINT "issues_originatorId" FOREIGN KEY ("workspaceId", "originatorId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.issues
    ADD CONSTRAINT "issues_parentId" FOREIGN KEY ("workspaceId", "parentId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public.issues
    ADD CONSTRAINT "issues_projectId" FOREIGN KEY ("workspaceId", "projectId") REFERENCES public.projects("workspaceId", id);


ALTER TABLE ONLY public.origins
    ADD CONSTRAINT "origins_originatorId" FOREIGN KEY ("workspaceId", "originatorId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.origins
    ADD CONSTRAINT "origins_projectId" FOREIGN KEY ("workspaceId", "projectId") REFERENCES public.projects("workspaceId", id);


ALTER TABLE ONLY public.squads
    ADD CONSTRAINT "squads_creatorId" FOREIGN KEY ("workspaceId", "creatorId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.squads
    ADD CONSTRAINT "squads_leaderId" FOREIGN KEY ("workspaceId", "leaderId") REFERENCES public.agents("workspaceId", id);


ALTER TABLE ONLY public.timeline
    ADD CONSTRAINT "timeline_issueId" FOREIGN KEY ("workspaceId", "issueId") REFERENCES public.issues("workspaceId", id);


ALTER TABLE ONLY public.timeline
    ADD CONSTRAINT "timeline_originatorId" FOREIGN KEY ("workspaceId", "originatorId") REFERENCES public.users("workspaceId", id);


ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT "tokens_userId" FOREIGN KEY ("workspaceId", "userId") REFERENCES public.users("workspaceId", id);


ALTER TABLE graphile_worker._private_job_queues ENABLE ROW LEVEL SECURITY;

ALTER TABLE graphile_worker._private_jobs ENABLE ROW LEVEL SECURITY;

ALTER TABLE graphile_worker._private_known_crontabs ENABLE ROW LEVEL SECURITY;

ALTER TABLE graphile_worker._private_tasks ENABLE ROW LEVEL SECURITY;

