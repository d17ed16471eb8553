CREATE TABLE "agent_events" (
	"chain" text NOT NULL,
	"seq" bigint NOT NULL,
	"at" timestamp with time zone NOT NULL,
	"actor" text NOT NULL,
	"action" text NOT NULL,
	"subject" text NOT NULL,
	"details" jsonb NOT NULL,
	"hash" text NOT NULL,
	CONSTRAINT "agent_events_chain_seq_pk" PRIMARY KEY("chain","seq")
);
--> statement-breakpoint
CREATE TABLE "agent_profiles" (
	"line" text PRIMARY KEY NOT NULL,
	"slug" text NOT NULL,
	"card" jsonb NOT NULL,
	"certificate" text,
	"track_record_id" text,
	CONSTRAINT "agent_profiles_slug_unique" UNIQUE("slug")
);
--> statement-breakpoint
CREATE TABLE "agent_track_records" (
	"id" text PRIMARY KEY NOT NULL,
	"line" text NOT NULL,
	"signed" text NOT NULL,
	"expires_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "decision_tag" text;--> statement-breakpoint
ALTER TABLE "agent_profiles" ADD CONSTRAINT "agent_profiles_line_agents_line_fk" FOREIGN KEY ("line") REFERENCES "public"."agents"("line") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "agent_events_by_age" ON "agent_events" USING btree ("at");--> statement-breakpoint
CREATE INDEX "agent_events_notable" ON "agent_events" USING btree ("chain","seq") WHERE "agent_events"."action" <> 'call.allowed';--> statement-breakpoint
CREATE INDEX "agent_events_by_decision" ON "agent_events" USING btree ("chain","subject") WHERE "agent_events"."action" like 'action.%';--> statement-breakpoint
CREATE INDEX "agent_events_by_digest" ON "agent_events" USING btree ("chain",("details" ->> 'digest'),"subject") WHERE "agent_events"."action" like 'action.%';--> statement-breakpoint
CREATE INDEX "agent_track_records_by_line" ON "agent_track_records" USING btree ("line","id");--> statement-breakpoint
CREATE INDEX "agent_track_records_by_expiry" ON "agent_track_records" USING btree ("expires_at");--> statement-breakpoint
CREATE INDEX "generations_by_tag" ON "generations" USING btree ("account_id","decision_tag","created_at") WHERE "generations"."decision_tag" is not null;--> statement-breakpoint
-- Written by hand from here.
-- Moves a chain's head past some events, and returns them as entries, for its caller to insert in the same statement.
-- Each event has "at" in milliseconds, a canonical "body" and, if it comes from an account's journal, "journal_seq".
-- core/audit/chain.ts makes the same hash.
CREATE FUNCTION chain_extend(chain_name text, events jsonb) RETURNS SETOF audit LANGUAGE plpgsql AS $$
DECLARE
  ends audit_chains;
  event record;
BEGIN
  INSERT INTO audit_chains VALUES (chain_name, 0, repeat('0', 64), 'epoch', 0, 0, repeat('0', 64))
  ON CONFLICT DO NOTHING;
  SELECT * INTO ends FROM audit_chains WHERE chain = chain_name FOR UPDATE;

  FOR event IN
    SELECT *, body::jsonb AS fields FROM jsonb_to_recordset(events) AS given(at bigint, journal_seq bigint, body text)
  LOOP
    CONTINUE WHEN event.journal_seq <= ends.journal_seq;
    ends.journal_seq := coalesce(event.journal_seq, ends.journal_seq);
    ends.head_seq := ends.head_seq + 1;
    -- Clocks differ between machines. Time never goes back in a chain, so that its oldest entries are its first.
    ends.head_at := greatest(ends.head_at, timestamptz 'epoch' + event.at * interval '1 millisecond');
    ends.head_hash := encode(sha256(convert_to(concat_ws(E'\n', 'waybill-audit-v1', ends.head_hash, chain_name,
      ends.head_seq, (extract(epoch FROM ends.head_at) * 1000)::bigint, event.body), 'UTF8')), 'hex');
    RETURN NEXT (chain_name, ends.head_seq, ends.head_at, event.fields ->> 'actor', event.fields ->> 'action',
      event.fields ->> 'subject', event.fields -> 'details', ends.head_hash)::audit;
  END LOOP;

  UPDATE audit_chains
  SET head_seq = ends.head_seq, head_hash = ends.head_hash, head_at = ends.head_at, journal_seq = ends.journal_seq
  WHERE chain = chain_name;
END $$;
--> statement-breakpoint
CREATE OR REPLACE FUNCTION audit_append(chain_name text, events jsonb) RETURNS void LANGUAGE sql AS $$
  INSERT INTO audit SELECT * FROM chain_extend(chain_name, events)
$$;
--> statement-breakpoint
-- Moves the checkpoint of each of a table's chains past a batch of its oldest entries, deletes them, and returns their times.
CREATE FUNCTION chain_purge(entries text, cutoff timestamptz, batch integer) RETURNS SETOF timestamptz LANGUAGE plpgsql AS $$
DECLARE
  last record;
BEGIN
  -- A chain must be cut from its start, so two runs cannot share the work as they do for other rules.
  IF NOT pg_try_advisory_xact_lock(hashtext(entries || '_purge')) THEN RETURN; END IF;
  FOR last IN EXECUTE format(
    'SELECT DISTINCT ON (chain) chain, seq, hash
     FROM (SELECT chain, seq, hash FROM %I WHERE at < $1 ORDER BY at, chain, seq LIMIT $2) AS due
     ORDER BY chain, seq DESC', entries) USING least(cutoff, now() - interval '24 hours'), batch
  LOOP
    UPDATE audit_chains SET checkpoint_seq = last.seq, checkpoint_hash = last.hash WHERE chain = last.chain;
    RETURN QUERY EXECUTE format('DELETE FROM %I WHERE chain = $1 AND seq <= $2 RETURNING at', entries)
    USING last.chain, last.seq;
  END LOOP;
END $$;
--> statement-breakpoint
-- A Worker from before this migration still calls it.
CREATE OR REPLACE FUNCTION audit_purge(cutoff timestamptz, batch integer) RETURNS SETOF timestamptz LANGUAGE sql AS $$
  SELECT chain_purge('audit', cutoff, batch)
$$;
--> statement-breakpoint
-- The place of a chain's first event at or after a time, by bisection.
CREATE FUNCTION agent_events_seq_at(chain_name text, since timestamptz) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
DECLARE
  low bigint;
  high bigint;
  middle bigint;
BEGIN
  SELECT checkpoint_seq + 1, head_seq + 1 INTO low, high FROM audit_chains WHERE chain = chain_name;
  WHILE low < high LOOP
    middle := (low + high) / 2;
    IF (SELECT at < since FROM agent_events WHERE chain = chain_name AND seq = middle)
    THEN low := middle + 1;
    ELSE high := middle;
    END IF;
  END LOOP;
  RETURN low;
END $$;
--> statement-breakpoint
CREATE TRIGGER agent_events_append_only BEFORE UPDATE OR TRUNCATE ON agent_events
FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
--> statement-breakpoint
CREATE TRIGGER agent_events_deleted_only_behind_checkpoint BEFORE DELETE ON agent_events
FOR EACH ROW EXECUTE FUNCTION guard_audit_delete();
