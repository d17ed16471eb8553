CREATE TABLE "apps" (
	"account_id" text NOT NULL,
	"id" text NOT NULL,
	"site" text,
	"title" text,
	"listed" boolean NOT NULL,
	"last_day_end" timestamp with time zone NOT NULL,
	CONSTRAINT "apps_account_id_id_pk" PRIMARY KEY("account_id","id")
);
--> statement-breakpoint
CREATE TABLE "daily_apps" (
	"account_id" text NOT NULL,
	"day_end" timestamp with time zone NOT NULL,
	"key_hash" text NOT NULL,
	"app_id" text NOT NULL,
	"calls" bigint NOT NULL,
	"tokens" bigint NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	CONSTRAINT "daily_apps_pk" PRIMARY KEY("account_id","day_end","key_hash","app_id")
);
--> statement-breakpoint
CREATE TABLE "daily_reports" (
	"account_id" text NOT NULL,
	"key_hash" text NOT NULL,
	"day_end" timestamp with time zone NOT NULL,
	"model" text NOT NULL,
	"provider" text NOT NULL,
	"endings" jsonb NOT NULL,
	"attempts" jsonb NOT NULL,
	"durations" jsonb NOT NULL,
	"first_tokens" jsonb NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	"cached_pico" numeric(38, 0) NOT NULL,
	"prompt_cache_pico" numeric(38, 0) NOT NULL,
	"discount_pico" numeric(38, 0) NOT NULL,
	"unpriced" bigint NOT NULL,
	"movable" jsonb NOT NULL,
	"longest_in" bigint NOT NULL,
	"longest_out" bigint NOT NULL,
	CONSTRAINT "daily_reports_pk" PRIMARY KEY("account_id","key_hash","day_end","model","provider")
);
--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "app_id" text;--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "leg" text;--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "part_of" text;--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "json_check" text;--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "list_pico" numeric(38, 0);--> statement-breakpoint
ALTER TABLE "generations" ADD COLUMN "prompt_cache_pico" numeric(38, 0);--> statement-breakpoint
CREATE INDEX "apps_by_age" ON "apps" USING btree ("last_day_end");--> statement-breakpoint
CREATE INDEX "daily_apps_by_age" ON "daily_apps" USING btree ("day_end");--> statement-breakpoint
CREATE INDEX "daily_reports_by_age" ON "daily_reports" USING btree ("day_end");--> statement-breakpoint
CREATE INDEX "generations_failed_repairs" ON "generations" USING btree ("created_at") WHERE "generations"."leg" = 'repair' and "generations"."json_check" = 'invalid';
--> statement-breakpoint
-- The same scale as percentilesOf in core/reports/counts.ts.
CREATE FUNCTION time_step(ms float8) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT ceil(ln(greatest(ms, 1)) / ln(1.1::float8))::int::text
$$;
--> statement-breakpoint
CREATE FUNCTION add_counts(a jsonb, b jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
BEGIN
  RETURN a || (SELECT coalesce(jsonb_object_agg(key, value::numeric + coalesce((a -> key)::numeric, 0)), '{}') FROM jsonb_each(b));
END $$;
--> statement-breakpoint
-- The statement that adds a table of calls to daily_reports. It is text, so that the trigger and the backfill share it.
CREATE FUNCTION daily_reports_statement(calls_table text) RETURNS text LANGUAGE sql STABLE AS $function$
SELECT format($$
  WITH calls AS NOT MATERIALIZED (
    SELECT *, date_trunc('day', created_at, 'UTC') + interval '24 hours' AS day_end, coalesce(provider, '') AS server,
           provider IS NOT NULL AND NOT cached AND byok_id IS NULL AND discount_bps = 0 AND lane = 'public' AS is_movable
    FROM %I WHERE NOT starts_with(account_id, 'pool_')
  ), counted AS (
    SELECT account_id, coalesce(key_hash, '') AS key_hash, day_end, tick.model, tick.provider, kind, name, count(*) AS n
    FROM calls, LATERAL (
      SELECT calls.model, server, 'ending',
             CASE WHEN complete AND cached THEN 'cached'
                  WHEN complete AND jsonb_array_length(attempts) > 1 THEN 'rescued'
                  WHEN complete THEN 'complete'
                  WHEN cancelled THEN 'cancelled'
                  WHEN finish_reason = 'content_filter' THEN 'rejected'
                  ELSE coalesce(nullif(attempts -> -1 ->> 'code', 'ok'), 'other') END
      UNION ALL SELECT attempt ->> 'model', attempt ->> 'provider', 'attempt', attempt ->> 'code'
                FROM jsonb_array_elements(attempts) AS attempt
      UNION ALL SELECT calls.model, server, 'duration', time_step((attempts -> -1 ->> 'durationMs')::float8)
                WHERE complete AND NOT cached
      UNION ALL SELECT calls.model, server, 'first_token', time_step(first_token_ms)
                WHERE first_token_ms IS NOT NULL AND NOT cached
    ) AS tick (model, provider, kind, name)
    GROUP BY account_id, day_end, tick.model, tick.provider, kind, name, ROLLUP (calls.key_hash)
  ), counts AS (
    SELECT account_id, key_hash, day_end, model, provider,
           coalesce(jsonb_object_agg(name, n) FILTER (WHERE kind = 'ending'), '{}') AS endings,
           coalesce(jsonb_object_agg(name, n) FILTER (WHERE kind = 'attempt'), '{}') AS attempts,
           coalesce(jsonb_object_agg(name, n) FILTER (WHERE kind = 'duration'), '{}') AS durations,
           coalesce(jsonb_object_agg(name, n) FILTER (WHERE kind = 'first_token'), '{}') AS first_tokens
    FROM counted GROUP BY 1, 2, 3, 4, 5
  ), sums AS (
    SELECT account_id, coalesce(key_hash, '') AS key_hash, day_end, model, server AS provider, sum(cost_pico) AS cost_pico,
           sum(list_pico) FILTER (WHERE cached) AS cached_pico,
           sum(prompt_cache_pico) FILTER (WHERE NOT cached) AS prompt_cache_pico,
           -- The listed price, less all who bore a part of it: the account, the operator, and an own key.
           sum(list_pico - cost_pico - uncovered_pico - CASE WHEN byok_id IS NULL THEN 0 ELSE provider_cost_pico END)
             FILTER (WHERE discount_bps > 0 AND NOT cached) AS discount_pico,
           count(*) FILTER (WHERE server <> '' AND list_pico IS NULL) AS unpriced,
           jsonb_strip_nulls(jsonb_build_object(
             'calls', nullif(count(*) FILTER (WHERE is_movable), 0),
             'costPico', sum(cost_pico) FILTER (WHERE is_movable),
             'prompt', sum(prompt_tokens) FILTER (WHERE is_movable),
             'completion', sum(completion_tokens) FILTER (WHERE is_movable),
             'reasoning', nullif(sum(reasoning_tokens) FILTER (WHERE is_movable), 0),
             'cacheRead', nullif(sum(cache_read_tokens) FILTER (WHERE is_movable), 0),
             'cacheWrite', nullif(sum(cache_write_tokens) FILTER (WHERE is_movable), 0),
             'cacheWrite1h', nullif(sum(cache_write_1h_tokens) FILTER (WHERE is_movable), 0),
             'images', nullif(sum(images) FILTER (WHERE is_movable), 0),
             'searchUnits', nullif(sum(search_units) FILTER (WHERE is_movable), 0))) AS movable,
           max(prompt_tokens) FILTER (WHERE is_movable) AS longest_in,
           max(completion_tokens) FILTER (WHERE is_movable) AS longest_out
    FROM calls GROUP BY account_id, day_end, model, server, ROLLUP (calls.key_hash)
  )
  INSERT INTO daily_reports AS kept
  SELECT counts.*, coalesce(cost_pico, 0), coalesce(cached_pico, 0), coalesce(prompt_cache_pico, 0),
         coalesce(discount_pico, 0), coalesce(unpriced, 0), coalesce(movable, '{}'), coalesce(longest_in, 0),
         coalesce(longest_out, 0)
  FROM counts LEFT JOIN sums USING (account_id, key_hash, day_end, model, provider)
  ON CONFLICT ON CONSTRAINT daily_reports_pk DO UPDATE SET
    endings = add_counts(kept.endings, excluded.endings),
    attempts = add_counts(kept.attempts, excluded.attempts),
    durations = add_counts(kept.durations, excluded.durations),
    first_tokens = add_counts(kept.first_tokens, excluded.first_tokens),
    cost_pico = kept.cost_pico + excluded.cost_pico,
    cached_pico = kept.cached_pico + excluded.cached_pico,
    prompt_cache_pico = kept.prompt_cache_pico + excluded.prompt_cache_pico,
    discount_pico = kept.discount_pico + excluded.discount_pico,
    unpriced = kept.unpriced + excluded.unpriced,
    movable = add_counts(kept.movable, excluded.movable),
    longest_in = greatest(kept.longest_in, excluded.longest_in),
    longest_out = greatest(kept.longest_out, excluded.longest_out)
$$, calls_table)
$function$;
--> statement-breakpoint
-- Rows that a repeated shipment skips are not in "added". Compiling the statement would take longer than running it.
CREATE FUNCTION add_to_daily_reports() RETURNS trigger LANGUAGE plpgsql SET jit = off AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM added) THEN RETURN NULL; END IF;
  EXECUTE daily_reports_statement('added');
  -- An app that the account has no room for is summed with the others like it.
  INSERT INTO daily_apps AS sums
  SELECT added.account_id, date_trunc('day', created_at, 'UTC') + interval '24 hours', key_hash, coalesce(apps.id, 'other'),
         count(*), sum(prompt_tokens + completion_tokens), sum(cost_pico)
  FROM added LEFT JOIN apps ON apps.account_id = added.account_id AND apps.id = added.app_id
  WHERE app_id IS NOT NULL AND provider IS NOT NULL GROUP BY 1, 2, 3, 4
  ON CONFLICT ON CONSTRAINT daily_apps_pk DO UPDATE SET
    calls = sums.calls + excluded.calls,
    tokens = sums.tokens + excluded.tokens,
    cost_pico = sums.cost_pico + excluded.cost_pico;
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER generations_add_to_daily_reports AFTER INSERT ON generations REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION add_to_daily_reports();
--> statement-breakpoint
-- Shipments wait on the locks above until this commits, so no call is missed or counted twice.
DO $$ BEGIN SET LOCAL jit = off; EXECUTE daily_reports_statement('generations'); END $$;
