CREATE TABLE "schedule_runs" (
	"id" text PRIMARY KEY NOT NULL,
	"schedule_id" text NOT NULL,
	"status" text NOT NULL,
	"due_at" timestamp with time zone,
	"started_at" timestamp with time zone NOT NULL,
	"finished_at" timestamp with time zone,
	"failure" text,
	"sealed_reply" text,
	"receipt" text,
	"cost_pico" numeric(38, 0)
);
--> statement-breakpoint
CREATE TABLE "schedules" (
	"id" text PRIMARY KEY NOT NULL,
	"account_id" text NOT NULL,
	"name" text NOT NULL,
	"sealed_prompt" text NOT NULL,
	"model" text NOT NULL,
	"key_hash" text NOT NULL,
	"saved_by" text NOT NULL,
	"max_cost_pico" numeric(38, 0) NOT NULL,
	"max_tokens" bigint,
	"cadence" jsonb NOT NULL,
	"time_zone" text NOT NULL,
	"next_at" timestamp with time zone,
	"paused_reason" text,
	"failures" bigint NOT NULL,
	"last_failure" text,
	"running_id" text,
	"last_run_at" timestamp with time zone,
	"version" bigint NOT NULL,
	"created_at" timestamp with time zone NOT NULL,
	"updated_at" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "schedule_runs" ADD CONSTRAINT "schedule_runs_schedule_id_schedules_id_fk" FOREIGN KEY ("schedule_id") REFERENCES "public"."schedules"("id") ON DELETE cascade ON UPDATE no action;--> statement-breakpoint
ALTER TABLE "schedules" ADD CONSTRAINT "schedules_account_id_accounts_id_fk" FOREIGN KEY ("account_id") REFERENCES "public"."accounts"("id") ON DELETE no action ON UPDATE no action;--> statement-breakpoint
CREATE INDEX "schedule_runs_by_schedule" ON "schedule_runs" USING btree ("schedule_id","id");--> statement-breakpoint
CREATE INDEX "schedules_by_account" ON "schedules" USING btree ("account_id","id");--> statement-breakpoint
CREATE INDEX "schedules_by_slot" ON "schedules" USING btree ("next_at");--> statement-breakpoint
CREATE INDEX "schedules_running" ON "schedules" USING btree ("account_id") WHERE "schedules"."running_id" is not null;